// The second stage: the samples, as the model takes them.
#pragma once

#include "compiler/evaluate/feedback.h"
#include "compiler/import/imported_model.h"

namespace intaglio {

struct Samples {
  /// Null if there are none.
  std::shared_ptr<const SampleSet> set;
  Loop loop;
};

/// With `finds_loop`, each sample of a model that carries a state gets the float model's state at that frame.
Samples adopt_samples(std::unique_ptr<SampleSource> source, const Request& request,
                      const ImportedModel& model, bool finds_loop, std::vector<std::string>& notes);

/// Throws unless the samples show that the outputs do not depend on digits of the float64 inputs that float32
/// lacks. `node` names where such digits may cancel, and `samples` may be null.
void check_float64_digits(const Graph& graph, const SampleSet* samples, const std::string& node, int threads);

}  // namespace intaglio
