#pragma once

#include "quantize/plan.h"

namespace intaglio::quantize {

/// The graph with every rounding of the plan written out, as quantize, dequantize and quantized_conv nodes.
Graph apply_plan(const Graph& graph, const Plan& plan);

}  // namespace intaglio::quantize
