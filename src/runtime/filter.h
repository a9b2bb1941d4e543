// The constants of a convolution, as the file holds them.
#pragma once

#include "runtime/operation.h"

namespace intaglio::runtime {

struct Filter {
  /// Reads inputs 1 to 4 of a "conv" or "depthwise" step.
  explicit Filter(const Preparation& preparation);

  /// The products in one output's sum.
  [[nodiscard]] int64_t depth() const { return element_count(kernel) * group_inputs; }

  Shape kernel;
  int64_t groups;
  int64_t group_inputs;
  int64_t group_outputs;
  /// Floats for an input of floats, and otherwise int8. An input of int16 may have int16 too.
  DType weight_type;
  /// [output][tap][input].
  const std::byte* weights;
  std::span<const float> biases;
  std::span<const float> multipliers;
  /// What padding holds in each input channel, in the input's type.
  const std::byte* zero_points;
};

}  // namespace intaglio::runtime
