#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::quantize {

/// The `ops::kQuantizedConv` that computes the same as a convolution with constant weights. Null unless its
/// input is dequantized by constant scales, and each filter is a multiple of int8 values once those are
/// folded in.
Node* integer_conv(const Node& conv);

}  // namespace intaglio::quantize
