#pragma once

#include "intaglio/tensor.hpp"
#include "numerics/quantized_type.h"

namespace intaglio::quantize {

/// The most that the weights' magnitudes may add up to in one int32 sum over these codes.
constexpr int64_t magnitude_budget(const QuantizedType& codes) {
  return INT32_MAX / codes.largest_magnitude();
}

/// How many products each integer sum may have so that none can overflow 32 bits, whatever the codes are:
/// a multiple of 4, or 0 if whole sums are safe. `weights` is int8, and axis 0 is the outputs.
int64_t safe_chunk(const Tensor& weights, const QuantizedType& codes);

}  // namespace intaglio::quantize
