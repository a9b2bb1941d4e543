#pragma once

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
      if (progress) progress(stage, done, indices.size());
      if (done < indices.size()) visit(indices[done]);
    }
  }
};

inline SamplePass all_samples(const SampleSet& samples, int threads, ProgressCallback progress) {
  SamplePass pass{samples, std::vector<size_t>(samples.size()), threads, std::move(progress)};
  for (size_t index = 0; index < samples.size(); ++index) pass.indices[index] = index;
  return pass;
}

}  // namespace intaglio
