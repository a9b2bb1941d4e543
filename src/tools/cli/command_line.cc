#include "tools/cli/command_line.h"

#include <cstdio>

#include "intaglio/runtime.h"
#include "tools/cli/commands.h"
#include "tools/report/info.h"
#include "tools/terminal/parsing.h"
#include "tools/terminal/terminal.h"

namespace intaglio::cli {
namespace {

void add_run(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, run_command, "run", "Run a model on photographs, recordings or arrays",
                  "yolox.itg street.jpg --draw pictures");
  add_value(command, "model", arguments.model, "MODEL.itg", "The compiled model")->required();
  add_value(command, "inputs", arguments.inputs, "INPUT",
            "Samples or folders of them; for several inputs, .npz files or NAME=FILE for each")
      ->required();
  add_value(command, "-o,--output", arguments.output_folder, "DIR",
            "Write DIR/OUTPUT.npy, or DIR/SAMPLE/OUTPUT.npy for several samples");
  add_value(command, "--draw", arguments.drawing_folder, "DIR",
            "Write DIR/SAMPLE.jpg, with what was found drawn in");
  add_head(command, arguments.head);
  add_value(command, "--min-score", arguments.head.min_score, "S",
            "Show the detections above this score; by default 0.25");
  add_topics(command, arguments.topics);
  add_threads(command, arguments.threads);
}

void add_eval(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, eval_command, "eval", "Give a model's mAP, top-1 or mIoU, beside float's",
                  "yolox.itg --data photos --labels coco.json --against yolox.onnx");
  add_value(command, "model", arguments.model, "MODEL.itg", "The compiled model")->required();
  add_value(command, "--data", arguments.data, "DIR", "The samples, as for --calib")->required();
  add_value(command, "--labels", arguments.labels, "FILE|DIR",
            "COCO JSON, YOLO's text files or YAML, a list of classes, or a folder of class maps");
  add_value(command, "--against", arguments.against, "MODEL.onnx",
            "Put the float model beside it; with no labels, give the agreement with that");
  command.add_flag("--common-classes", arguments.takes_common_classes,
                   "Score the classes that the model and the labels share, where each has others too");
  command.add_flag("--json", arguments.json, "Print JSON");
  add_head(command, arguments.head);
  add_topics(command, arguments.topics);
  add_threads(command, arguments.threads);
}

void add_bench(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, bench_command, "bench", "Time a model on this CPU", "yolox.itg --threads 1 --steps");
  add_value(command, "model", arguments.model, "MODEL.itg", "The compiled model")->required();
  command.add_flag("--steps", arguments.steps, "Give the time and GMAC/s of each step");
  add_value(command, "--seconds", arguments.seconds, "S", "How long to measure; by default 1");
  add_threads(command, arguments.threads);
}

void add_info(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, info_command, "info", "Describe an .itg or ONNX file", "yolox.itg --json");
  add_value(command, "model", arguments.model, "MODEL.itg|MODEL.onnx", "The model")->required();
  command.add_flag("--json", arguments.json, "Print JSON, with every step");
}

void add_verify(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, verify_command, "verify", "Compare a compiled model with its float original",
                  "yolox.itg --against yolox.onnx --data photos --min-db 20");
  add_value(command, "model", arguments.model, "MODEL.itg", "The compiled model")->required();
  add_value(command, "--against", arguments.against, "MODEL.onnx", "The ONNX model that it came from")
      ->required();
  add_value(command, "--data", arguments.data, "DIR", "A folder of samples, as for --calib")->required();
  add_value(command, "--min-db", arguments.min_decibels, "DB",
            "Fail if an SQNR is under this; by default 3 under the file's target, or 10 if it had none");
  add_value(command, "--report", arguments.report, "FILE.html|FILE.json",
            "Also write a report, with each sample's SQNR");
  add_value(command, "--min-cosine", arguments.min_cosine, "C", "Fail if an output's cosine is under this");
  add_topics(command, arguments.topics);
  add_threads(command, arguments.threads);
}

void add_operators(CLI::App& app) {
  app.add_subcommand("operators", "List the ONNX operators that can be compiled, as Markdown")
      ->footer("Example:\n  intaglio operators | grep Scatter")
      ->callback([] { print(report::operators_markdown()); });
}

/// Joins `--mean 1 2 3` into one value. An option of several words would swallow the model's path too.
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

int run_command_line(const std::vector<std::string>& program, std::vector<std::string> arguments) {
  CLI::App app("Intaglio compiles perception networks to int8 and int16, and runs them.", "intaglio");
  app.set_version_flag("--version", text("intaglio ", intaglio_version()));
  app.require_subcommand(0, 1);
  for (const auto add :
       {add_compile, add_check, add_run, add_eval, add_bench, add_info, add_verify, add_operators})
    add(app);
  add_vendor_commands(app, program);
  try {
    join_channel_values(arguments);
    std::ranges::reverse(arguments);  // CLI11 takes a vector in reverse order.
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
