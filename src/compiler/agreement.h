// How well the quantized model agrees with float in the task's own terms, where its head is known.
#pragma once

#include "compiler/quantize/calibration/sample_split.h"
#include "tasks/metrics/comparison.h"

namespace intaglio {

/// One sample, as two JPEG files with each model's findings.
struct Disagreement {
  std::string sample;
  double points;
  std::vector<std::byte> of_float;
  std::vector<std::byte> of_file;
};

struct Agreement {
  tasks::Score score;
  size_t samples = 0;
  /// The worst comes first. Empty unless the input is known to hold photographs.
  std::vector<Disagreement> worst;
};

/// Both graphs have the ONNX model's inputs and outputs. `images` has the inputs that are known to hold
/// photographs. Empty if float finds nothing to agree with.
std::optional<Agreement> measure_agreement(const Graph& in_float, const Graph& quantized, heads::Head head,
                                           SamplePass held_out,
                                           const std::map<std::string, Preprocessing>& images = {});

}  // namespace intaglio
