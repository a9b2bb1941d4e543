#include "base/fail.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "compiler/option_text.h"
#include "report/results.h"

namespace intaglio::cli {
namespace {

namespace fs = std::filesystem;

std::map<std::string, InputShape> parse_input_shapes(const std::vector<std::string>& flags) {
  std::map<std::string, InputShape> shapes;
  for (const std::string& flag : flags) {
    size_t equals = flag.rfind('=');  // a name may hold one too
    while (equals != std::string::npos && equals > 0 && flag[equals - 1] == '<')
      equals = flag.rfind('=', equals - 1);
    if (equals == std::string::npos) {
      fail(ErrorKind::invalid_argument, "--input-shape ", quote(flag),
           " names no input. Write NAME=1x3x320x320; `intaglio info` lists the names.");
    }
    const std::string name = flag.substr(0, equals);
    const InputShape shape =
        with_context("--input-shape", [&] { return parse_shape(flag.substr(equals + 1)); });
    if (shapes.try_emplace(name, shape).first->second != shape) {
      fail(ErrorKind::invalid_argument, "--input-shape gives ", quote(name), " two shapes. Keep one.");
    }
  }
  return shapes;
}

}  // namespace

void compile_command(const CompileArguments& arguments) {
  ProgressLine progress;
  const CompileOptions options{
      .input_shapes = parse_input_shapes(arguments.input_shapes),
      .precision = parse_precision(arguments.precision),
      .preprocessing = {parse_numbers(arguments.mean, "--mean"), parse_numbers(arguments.deviation, "--std"),
                        parse_color(arguments.color), parse_resize(arguments.resize)},
      .threads = arguments.threads,
      .progress = progress.callback()};

  const fs::path output =
      arguments.output ? fs::path(*arguments.output) : fs::path(arguments.model).replace_extension(".itg");
  if (std::error_code ignored; fs::equivalent(output, arguments.model, ignored)) {
    fail(ErrorKind::invalid_argument, "the output would overwrite the model ", quote(output),
         ". Give an ONNX model, and another path with -o.");
  }
  if (arguments.output || fs::exists(arguments.model)) check_writable(output);

  const Calibration calibration =
      arguments.calibration ? Calibration(fs::path(*arguments.calibration)) : Calibration();
  const Compilation compilation = compile(arguments.model, calibration, options);
  compilation.save(output);
  progress.clear();
  print_notes(compilation.summary().notes);
  print(text("Wrote ", printable(output.native()), '\n', report::summary_text(compilation)));
}

}  // namespace intaglio::cli
