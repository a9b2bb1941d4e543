// Looks for signs that the calibration samples are not what the model will meet in use.
#pragma once

#include "compiler/quantize/calibration/image_ranges.h"
#include "compiler/quantize/calibration/samples.h"
#include "compiler/quantize/ranges/statistics.h"

namespace intaglio {

/// How much the samples differ from each other.
class Variety {
 public:
  void add(const TensorMap& sample);

  /// Says how the samples are too alike, if they are. `trusts_values` is false after a warning of wrong
  /// preprocessing, which can make different pictures nearly equal.
  [[nodiscard]] std::optional<std::string> complaint(bool trusts_values) const;

 private:
  size_t count_ = 0;
  TensorMap first_;
  bool all_alike_ = true;
  std::set<size_t> hashes_;
};

/// Adds to the summary's warnings and notes. Throws if the ranges contradict the stated preprocessing.
void warn_about_samples(const Variety& variety, const std::map<std::string, InputRanges>& inputs,
                        const SampleSet& samples, const Request& request, const ImportedModel& model,
                        CompileSummary& summary);

/// Throws if the inputs' ranges in saved statistics contradict the stated preprocessing.
void check_saved_ranges(const quantize::Statistics& statistics, const Graph& graph,
                        const Preprocessing& preprocessing);

}  // namespace intaglio
