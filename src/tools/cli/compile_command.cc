#include "frontends/onnx/source_model.h"
#include "support/file.h"
#include "tools/cli/commands.h"
#include "tools/report/outputs.h"
#include "tools/report/results.h"
#include "tools/terminal/progress.h"
#include "tools/terminal/terminal.h"
#include "vendors/horizon/configs/job.h"

namespace intaglio::cli {
namespace {

namespace fs = std::filesystem;

Compilation compile_config(const CompileArguments& arguments, const CompileOptions& flags,
                           OutputPaths& outputs) {
  horizon::Job job(horizon::read_config(*arguments.config));
  CompileOptions& options = job.options;
  std::tie(options.target_decibels, options.plan, options.statistics, options.threads, options.progress) =
      std::tie(flags.target_decibels, flags.plan, flags.statistics, flags.threads, flags.progress);
  options.feedback = flags.feedback;
  options.head = flags.head;
  if (arguments.options.effort) options.effort = flags.effort;
  options.timing_only |= flags.timing_only;
  options.overrides.insert(options.overrides.end(), flags.overrides.begin(), flags.overrides.end());
  check_outputs(outputs, job.config().model, options, job.config().path);
  Compilation compilation = job.compile();
  if (!outputs.model) {
    make_folder(job.config().working_folder);
    outputs.model = job.config().output(".itg");
  }
  return compilation;
}

Compilation compile_onnx(const CompileArguments& arguments, const CompileOptions& options,
                         OutputPaths& outputs) {
  if (arguments.model.empty())
    fail(ErrorKind::invalid_argument, "there is no model. Give MODEL.onnx, or --config FILE.");
  if (!outputs.model) outputs.model = fs::path(arguments.model).replace_extension(".itg");
  // Report a missing or already compiled model first: that says more than an error about the default output.
  if (!arguments.output && (!is_there(arguments.model) || is_same_file(arguments.model, *outputs.model)))
    onnx::read_model(arguments.model);
  check_outputs(outputs, arguments.model, options);
  return compile(arguments.model,
                 arguments.calibration ? Calibration(fs::path(*arguments.calibration)) : Calibration(),
                 options);
}

}  // namespace

void compile_command(const CompileArguments& arguments) {
  ProgressLine progress(stages_of_compile());
  OptionWords words = arguments.options;
  words.input_shapes = split_input_shapes(arguments.input_shapes);
  CompileOptions options = parse_options(words);
  options.progress = progress.callback();
  OutputPaths outputs{arguments.output,
                      arguments.save_plan,
                      arguments.save_statistics,
                      arguments.report,
                      parse_exports(arguments.exports),
                      !arguments.output};

  const Compilation compilation =
      (arguments.config ? compile_config : compile_onnx)(arguments, options, outputs);
  const CompileSummary& summary = compilation.summary();
  const bool has_failed =
      options.target_decibels && !summary.meets_target && summary.reason_for_no_verdict.empty();
  // After a missed target, write only the files that explain the miss, and none that could be deployed.
  if (has_failed)
    outputs = {.plan = outputs.plan, .statistics = outputs.statistics, .report = outputs.report};
  const ExportSummary written = write_outputs(compilation, outputs, options.progress);
  progress.clear();
  print_remarks(summary);
  print_notes(written.notes);
  print_written(written.files);
  print(report::summary_text(compilation) + written.report);
  if (has_failed) {
    fail(ErrorKind::invalid_argument, "--target-db ", *options.target_decibels,
         " is not met, so no model was written. Follow the note above, or leave the flag out to take the "
         "model as it is.");
  }
}

}  // namespace intaglio::cli
