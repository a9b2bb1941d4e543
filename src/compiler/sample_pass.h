#pragma once

#include "base/interrupt.h"
#include "data/sample_set.h"
#include "intaglio/compiler.hpp"

namespace intaglio {

/// One pass over some of a set's samples.
struct SamplePass {
  const SampleSet& samples;
  std::vector<size_t> indices;
  int threads = 0;
  ProgressCallback progress;

  /// Calls `visit(index)` for each, and reports the progress as `stage`.
  template <class Visit>
  void for_each(std::string_view stage, Visit visit) const {
    for (size_t done = 0; done <= indices.size(); ++done) {
      allow_interrupt();
      if (progress) progress(stage, done, indices.size());
      if (done < indices.size()) visit(indices[done]);
    }
  }

  /// Runs the model on each sample, and calls `visit(place in this pass, inputs, outputs)`.
  void run(std::string_view stage, const Model& model,
           const std::function<void(size_t, const TensorMap&, const TensorMap&)>& visit) const;

  /// Evenly spread.
  [[nodiscard]] SamplePass at_most(size_t count) const;
};

SamplePass all_samples(const SampleSet& samples, int threads, ProgressCallback progress);

struct SampleSplit {
  SamplePass calibration;
  /// Every fifth sample. With fewer than ten in all, the calibration samples again.
  SamplePass judging;
  bool is_held_out;
};

SampleSplit split_samples(const SamplePass& all);

}  // namespace intaglio
