#include <fmt/core.h>

#include "compiler/io_adapters/stored.h"
#include "compiler/quantize/search/confidence.h"
#include "compiler/stages.h"
#include "samples/input_names.h"
#include "samples/sources/sample_files.h"
#include "tools/cli/commands.h"
#include "tools/report/report.h"
#include "tools/report/report_json.h"
#include "tools/report/verification.h"
#include "tools/terminal/progress.h"
#include "tools/terminal/terminal.h"

namespace intaglio::cli {
namespace {

/// The default minimum SQNR for a file that had no target, so low that only a broken file fails.
constexpr double kBrokenDecibels = 10;

std::vector<std::string> find_failures(const Verdict& verdict, double min_decibels, double min_cosine) {
  std::vector<std::string> failures;
  for (const auto* errors : {&verdict.outputs, &verdict.details}) {
    for (const auto& [name, decibels, cosine] : *errors) {
      if (!(decibels >= min_decibels)) {
        failures.push_back(
            fmt::format("{} has {:.1f} dB, under --min-db {}", quote(name), decibels, min_decibels));
      } else if (cosine < min_cosine) {
        failures.push_back(
            fmt::format("{} has a cosine of {:.6f}, under --min-cosine {}", quote(name), cosine, min_cosine));
      }
    }
  }
  return failures;
}

}  // namespace

void verify_command(const VerifyArguments& arguments) {
  if (std::isnan(arguments.min_decibels.value_or(0)) || std::isnan(arguments.min_cosine))
    fail(ErrorKind::invalid_argument, "--min-db and --min-cosine take numbers, not nan.");
  if (arguments.report) check_report_path(*arguments.report);
  const Model model = Model::load(arguments.model);
  io_adapters::expect_meaningful_outputs(model);
  const std::optional target = io_adapters::target_of(model);
  const double min_decibels =
      arguments.min_decibels.value_or(target ? *target - kToleratedDecibels : kBrokenDecibels);
  const Compilation twin = float_twin(model, arguments.against);
  std::vector<std::string> notes;
  io_adapters::Feed feed(
      model,
      [&](const std::vector<TensorSpec>& inputs, std::vector<std::string>& found) {
        return open_sample_folder(arguments.data, names_of(inputs), found, {arguments.topics});
      },
      notes);
  print_notes(notes);

  ProgressLine progress(stages_of_verify());
  const Verification verification = verify_file(twin, model, feed, arguments.threads, progress.callback());
  progress.clear();
  print(report::verification_text(verification, feed.samples()));
  const std::vector<std::string> failures =
      find_failures(verification.verdict, min_decibels, arguments.min_cosine);
  if (arguments.report) {
    OutputFiles files = twin.stages().files;
    files.protect(arguments.model, "model");
    files.protect_all(feed.samples().files(), "sample");
    const report::Json facts = report::verification_json(
        verification, model, feed.samples(), std::filesystem::path(arguments.model).filename().native(),
        min_decibels, failures);
    files.write_named(*arguments.report,
                      names_a_page(*arguments.report) ? report::page_for(facts) : report::dump_by_rows(facts),
                      notes);
    print_written(std::vector<std::filesystem::path>{*arguments.report});
  }
  if (!failures.empty()) {
    fail(ErrorKind::invalid_argument, join(failures, "; "),
         ". Calibrate on samples more like these, or compile with a higher --target-db.");
  }
  print(text("It passes: every SQNR is at least ", min_decibels, " dB.\n"));
}

}  // namespace intaglio::cli
