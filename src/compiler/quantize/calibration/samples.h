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

/// With `finds_loop`, if the model carries a state, each sample gets the one that the float model has there.
Samples adopt_samples(std::unique_ptr<SampleSource> source, const Request& request,
                      const ImportedModel& model, bool finds_loop, std::vector<std::string>& notes);

}  // namespace intaglio
