#include "compiler/quantize/calibration/samples.h"

#include "compiler/lower/build.h"

namespace intaglio {

Samples adopt_samples(std::unique_ptr<SampleSource> source, const Request& request,
                      const ImportedModel& model, bool finds_loop, std::vector<std::string>& notes) {
  const CompileOptions& options = request.options;
  check_feedback(model.graph, options.feedback);
  if (source == nullptr) return {};
  const auto set = std::make_shared<SampleSet>(std::move(source), model.adapter.inputs, options.preprocessing,
                                               model.adapter.preprocessing(),
                                               request.preprocessing_source != PreprocessingSource::none);
  if (!finds_loop) return {set};
  const SamplePass all = all_samples(*set, options.threads, options.progress);
  const Loop loop = find_loop(model.graph, all, options.feedback);
  if (!loop.feedback.empty()) put_states_into(*set, build_model(model.graph), all, loop);
  for (const auto& [output, input] : loop.feedback) {
    if (options.feedback.contains(output)) continue;
    notes.push_back(text("output ", quote(output), " seems to feed input ", quote(input),
                         ", so the file is judged in that loop as well as on the samples as they are. If "
                         "another output feeds it, give --feedback"));
  }
  return {set, loop};
}

}  // namespace intaglio
