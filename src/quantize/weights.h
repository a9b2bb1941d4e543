#pragma once

#include "quantize/plan.h"

namespace intaglio::quantize {

/// The constants of an `ops::kQuantizedConv`.
struct QuantizedFilter {
  Tensor weights;
  Tensor biases;
  Tensor multipliers;
  int64_t chunk;
};

/// Folds the step of each input channel into the weights, rounds them to [-127, 127] with one multiplier for
/// each output, and folds the zero points into the biases.
QuantizedFilter quantize_filter(const Node& conv, std::span<const Scale> input_scales, DType codes);

/// How many products each integer sum may have so that none can overflow 32 bits, whatever the codes are:
/// a multiple of 4, or 0 if whole sums are safe. `weights` is int8, with one filter in each entry of axis 0.
int64_t safe_chunk(const Tensor& weights, DType codes);

}  // namespace intaglio::quantize
