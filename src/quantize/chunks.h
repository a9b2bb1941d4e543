#pragma once

#include "intaglio/tensor.hpp"

namespace intaglio::quantize {

/// How many products each integer sum may have so that none can overflow 32 bits, whatever the codes are:
/// a multiple of 4, or 0 if whole sums are safe. `weights` is int8, with one filter in each entry of axis 0.
int64_t safe_chunk(const Tensor& weights, DType codes);

}  // namespace intaglio::quantize
