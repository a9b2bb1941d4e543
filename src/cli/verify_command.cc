#include <fmt/core.h>

#include <cmath>

#include "base/fail.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "compiler/compare.h"
#include "data/input_names.h"
#include "data/sample_files.h"
#include "interface/stored.h"
#include "report/results.h"

namespace intaglio::cli {

void verify_command(const VerifyArguments& arguments) {
  if (std::isnan(arguments.min_decibels) || std::isnan(arguments.min_cosine))
    fail(ErrorKind::invalid_argument, "--min-db and --min-cosine take numbers, not nan.");
  const Model model = Model::load(arguments.model);
  const Model twin = float_twin(model, arguments.against);
  std::vector<std::string> notes;
  const interface::Feed feed(
      model,
      [&](const std::vector<TensorSpec>& inputs, std::vector<std::string>& found) {
        return open_sample_folder(arguments.data, names_of(inputs), found);
      },
      notes);
  const SampleSet& samples = feed.samples();
  print_notes(interface::timing_warning(model), "warning");
  print_notes(notes);

  ProgressLine progress;
  const SamplePass pass = all_samples(samples, arguments.threads, progress.callback());
  pass.for_each("checking the samples", [&](size_t index) { samples.check(index); });
  const std::vector<OutputError> errors = compare_models(twin, model, feed, pass);
  progress.clear();
  print(text("Error against float, on ", counted(samples.size(), "sample"), ":\n",
             report::errors_text(errors)));

  std::vector<std::string> failures;
  for (const auto& [name, decibels, cosine] : errors) {
    if (decibels < arguments.min_decibels) {
      failures.push_back(fmt::format("output {} has {:.1f} dB, under --min-db {}", quote(name), decibels,
                                     arguments.min_decibels));
    } else if (cosine < arguments.min_cosine) {
      failures.push_back(fmt::format("output {} has a cosine of {:.6f}, under --min-cosine {}", quote(name),
                                     cosine, arguments.min_cosine));
    }
  }
  if (!failures.empty()) {
    fail(ErrorKind::invalid_argument, join(failures, "; "),
         ". Calibrate on samples more like these, or compile with --precision int16.");
  }
}

}  // namespace intaglio::cli
