#include "cli/command_line.h"

#include <CLI/CLI.hpp>
#include <cstdio>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "intaglio/runtime.h"
#include "report/operators.h"

namespace intaglio::cli {
namespace {

/// A subcommand that calls `command` with what its options are bound to.
template <class Arguments>
std::pair<CLI::App&, Arguments&> add_command(CLI::App& app, void (*command)(const Arguments&),
                                             const char* name, const char* summary, const char* example) {
  CLI::App& subcommand = *app.add_subcommand(name, summary);
  auto arguments = std::make_shared<Arguments>();
  subcommand.footer(text("Example:\n  intaglio ", name, ' ', example));
  subcommand.callback([=] { command(*arguments); });
  return {subcommand, *arguments};
}

void add_threads(CLI::App& command, int& threads) {
  command.add_option("--threads", threads, "Threads to use; by default one for each core, up to 8")
      ->type_name("N");
}

void add_quantization(CLI::App& command, OptionWords& words) {
  command
      .add_option("--precision", words.precision,
                  "auto is int8, with more only where the target needs it; float needs no samples")
      ->type_name("auto|int8|int16|float");
  command
      .add_option(
          "--target-db", words.target_db,
          text("What auto brings every output to, against float; by default ", kDefaultTargetDecibels))
      ->type_name("DB");
  command
      .add_option("--activation-scales", words.activation_scales,
                  "per-tensor is for hardware that needs it; by default per-channel")
      ->type_name("per-channel|per-tensor");
  command.add_flag("--symmetric", words.symmetric, "Put zero in the middle of every range");
  command.add_option("--ranges", words.ranges, "How ranges are chosen; auto takes the best for each tensor")
      ->type_name("auto|min-max|percentile[:99.99]|kl|least-error");
  command.add_option("--rounding", words.rounding, "How weights are rounded; by default compensated")
      ->type_name("nearest|bias-corrected|compensated");
}

void add_control(CLI::App& command, CompileArguments& arguments) {
  const auto add_override = [&](const char* flag, std::vector<std::string>& words, const char* value,
                                const char* help) {
    // A callback for each use keeps CLI11 from reading lists into the brackets and commas of a name.
    command
        .add_option_function<std::string>(
            flag, [&words](const std::string& word) { words.push_back(word); }, help)
        ->trigger_on_parse()
        ->type_name(value);
  };
  OptionWords& words = arguments.options;
  add_override("--set-precision", words.set_precision, "SELECTOR=int8|int16|float|auto",
               "For a node, a tensor, a pattern with * and ?, or op:Conv; may be repeated");
  add_override("--set-range", words.set_range, "SELECTOR=LOW:HIGH|METHOD",
               "The range that the selected codes cover; may be repeated");
  add_override("--share-scale", words.share_scale, "SELECTOR[=yes|no]",
               "One scale for all selected; no lets a Concat's inputs keep their own");
  command.add_option("--save-plan", arguments.save_plan, "Write every choice as YAML that can be edited")
      ->type_name("FILE");
  command.add_option("--plan", words.plan, "Follow a saved plan")->type_name("FILE");
  command.add_option("--save-statistics", arguments.save_statistics, "Write what calibration saw")
      ->type_name("FILE");
  command.add_option("--statistics", words.statistics, "Use saved statistics, and do not calibrate")
      ->type_name("FILE");
}

void add_compile(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, compile_command, "compile", "Compile an ONNX model into an .itg file",
                  "yolox.onnx --calib photos --color bgr --resize letterbox");
  command.add_option("model", arguments.model, "The ONNX model")->required()->type_name("MODEL.onnx");
  command.add_option("--calib", arguments.calibration, "A folder of photographs, .npy or .npz files")
      ->type_name("DIR");
  command.add_option("-o,--output", arguments.output, "The file to write; by default beside the model")
      ->type_name("OUT.itg");
  command.add_option("--report", arguments.report, "Also write a report: did it work, and if not, where")
      ->type_name("FILE.html|FILE.json");
  command
      .add_option("--input-shape", arguments.input_shapes,
                  "An input's shape, once for each input; '<=40000x4' lets a length vary")
      ->type_name("NAME=1x3x320x320")
      ->allow_extra_args(false);
  OptionWords& words = arguments.options;
  add_quantization(command, words);
  add_control(command, arguments);
  command
      .add_option("--mean", words.mean, "Subtracted from pixels of 0 to 255; one value, or three with commas")
      ->type_name("M");
  command.add_option("--std", words.deviation, "Then they are divided by this")->type_name("S");
  command.add_option("--color", words.color, "The model's order of channels; by default rgb")
      ->type_name("rgb|bgr");
  command.add_option("--resize", words.resize, "How photographs are fitted; by default stretch")
      ->type_name("stretch|letterbox");
  add_threads(command, words.threads);
}

void add_run(CLI::App& app) {
  auto [command, arguments] = add_command(app, run_command, "run", "Run a model on photographs or arrays",
                                          "yolox.itg street.jpg -o results");
  command.add_option("model", arguments.model, "The compiled model")->required()->type_name("MODEL.itg");
  command
      .add_option("inputs", arguments.inputs,
                  "Samples or folders of them; for several inputs, .npz files or NAME=FILE for each")
      ->required()
      ->type_name("INPUT");
  command
      .add_option("-o,--output", arguments.output_folder,
                  "Write DIR/OUTPUT.npy, or DIR/SAMPLE/OUTPUT.npy for several samples")
      ->type_name("DIR");
  add_threads(command, arguments.threads);
}

void add_bench(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, bench_command, "bench", "Time a model on this CPU", "yolox.itg --threads 1 --steps");
  command.add_option("model", arguments.model, "The compiled model")->required()->type_name("MODEL.itg");
  command.add_flag("--steps", arguments.steps, "Give the time and GMAC/s of each step");
  command.add_option("--seconds", arguments.seconds, "How long to measure; by default 1")->type_name("S");
  add_threads(command, arguments.threads);
}

void add_info(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, info_command, "info", "Describe an .itg or ONNX file", "yolox.itg --json");
  command.add_option("model", arguments.model, "The model")->required()->type_name("MODEL.itg|MODEL.onnx");
  command.add_flag("--json", arguments.json, "Print JSON, with every step");
}

void add_verify(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, verify_command, "verify", "Compare a compiled model with its float original",
                  "yolox.itg --against yolox.onnx --data photos --min-db 20");
  command.add_option("model", arguments.model, "The compiled model")->required()->type_name("MODEL.itg");
  command.add_option("--against", arguments.against, "The ONNX model that it came from")
      ->required()
      ->type_name("MODEL.onnx");
  command.add_option("--data", arguments.data, "A folder of samples, as for --calib")
      ->required()
      ->type_name("DIR");
  command.add_option("--min-db", arguments.min_decibels, "Fail if an output is under this; by default 10")
      ->type_name("DB");
  command.add_option("--min-cosine", arguments.min_cosine, "Fail if an output's cosine is under this")
      ->type_name("C");
  add_threads(command, arguments.threads);
}

void add_operators(CLI::App& app) {
  app.add_subcommand("operators", "List the ONNX operators that can be compiled, as Markdown")->callback([] {
    print(report::operators_markdown());
  });
}

/// Makes `--mean 1 2 3` one value. An option that took several words would take the model's path after it
/// too.
void join_channel_values(std::vector<std::string>& words) {
  const auto is_number = [](const std::string& word) {
    return word.find_first_not_of("0123456789+-.,eE") == std::string::npos &&
           word.find_first_of("0123456789") != std::string::npos;
  };
  for (size_t i = 0; i + 2 < words.size(); ++i) {
    while ((words[i] == "--mean" || words[i] == "--std") && i + 2 < words.size() && is_number(words[i + 2])) {
      words[i + 1] += ' ' + words[i + 2];
      words.erase(words.begin() + static_cast<std::ptrdiff_t>(i + 2));
    }
  }
}

int report_failure(const char* message) {
  std::fprintf(stderr, "error: %s\n", message);
  return 1;
}

}  // namespace

int run_command_line(std::vector<std::string> arguments) {
  CLI::App app("Intaglio compiles perception networks to int8 and int16, and runs them.", "intaglio");
  app.set_version_flag("--version", text("intaglio ", intaglio_version()));
  app.require_subcommand(0, 1);
  for (const auto add : {add_compile, add_run, add_bench, add_info, add_verify, add_operators}) add(app);
  try {
    join_channel_values(arguments);
    std::ranges::reverse(arguments);  // as CLI11 takes them
    app.parse(arguments);
    if (!app.get_subcommands().empty()) return 0;
    std::fputs(app.help().c_str(), stderr);
    return 2;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const std::bad_alloc&) {
    return report_failure("out of memory. Free some, or compile for a smaller input.");
  } catch (const std::exception& error) {
    return report_failure(error.what());
  }
}

}  // namespace intaglio::cli
