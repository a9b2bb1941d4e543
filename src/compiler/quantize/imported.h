// Models that arrive quantized. Their roundings stay where they are, so they need no samples and no plan.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::quantize {

/// Whether an imported graph quantizes or dequantizes anything but constants.
bool has_imported_scales(const Graph& graph);

/// Moves codes in place of the floats that they stand for, drops the roundings that change nothing, and gives
/// an integer kernel to each convolution that can have one without new rounding.
void use_imported_scales(Graph& graph);

/// The `ops::kQuantizedConv` that computes the same as a convolution with constant weights. Null unless its
/// input is dequantized by constant scales, and with those folded in, each output has int8 weights.
Node* integer_conv(const Node& conv);

}  // namespace intaglio::quantize
