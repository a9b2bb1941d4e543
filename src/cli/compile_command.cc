#include "base/fail.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "compiler/option_text.h"
#include "report/outputs.h"
#include "report/results.h"

namespace intaglio::cli {
namespace {

namespace fs = std::filesystem;

std::vector<std::pair<std::string, std::string>> split_input_shapes(const std::vector<std::string>& flags) {
  std::vector<std::pair<std::string, std::string>> shapes;
  for (const std::string& flag : flags) {
    size_t equals = flag.rfind('=');  // a name may hold one too
    while (equals != std::string::npos && equals > 0 && flag[equals - 1] == '<')
      equals = flag.rfind('=', equals - 1);
    if (equals == std::string::npos) {
      fail(ErrorKind::invalid_argument, "--input-shape ", quote(flag),
           " names no input. Write NAME=1x3x320x320; `intaglio info` lists the names.");
    }
    shapes.emplace_back(flag.substr(0, equals), flag.substr(equals + 1));
  }
  return shapes;
}

}  // namespace

void compile_command(const CompileArguments& arguments) {
  ProgressLine progress;
  OptionWords words = arguments.options;
  words.input_shapes = split_input_shapes(arguments.input_shapes);
  CompileOptions options = parse_options(words);
  options.progress = progress.callback();

  const fs::path output =
      arguments.output ? fs::path(*arguments.output) : fs::path(arguments.model).replace_extension(".itg");
  const OutputPaths outputs{output, arguments.save_plan, arguments.save_statistics, arguments.report};
  // A missing model is the better thing to report than the missing folder beside it.
  if (std::error_code ignored; arguments.output || fs::exists(arguments.model, ignored))
    check_outputs(outputs, arguments.model, options);

  const Calibration calibration =
      arguments.calibration ? Calibration(fs::path(*arguments.calibration)) : Calibration();
  const Compilation compilation = compile(arguments.model, calibration, options);
  write_outputs(compilation, outputs, arguments.model);
  progress.clear();
  print_notes(compilation.summary().notes);
  print_notes(report::urgent_warnings(compilation.summary()), "warning");
  for (const std::optional<fs::path>& path :
       {outputs.model, outputs.plan, outputs.statistics, outputs.report}) {
    if (path) print(text("Wrote ", printable(path->native()), '\n'));
  }
  print(report::summary_text(compilation));
}

}  // namespace intaglio::cli
