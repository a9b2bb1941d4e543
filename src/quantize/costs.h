#pragma once

#include "intaglio/quantization.hpp"
#include "quantize/structure.h"

namespace intaglio::quantize {

/// Of a convolution or a matrix product, and 0 for any other node.
int64_t multiply_adds(const Node& node);

/// For each group, about how long its values and kernels take at this precision, in int8 multiply-adds. It is
/// a table and never a timing, so that the file does not depend on the machine.
std::vector<double> group_costs(const Graph& graph, const Structure& structure, Precision precision);

}  // namespace intaglio::quantize
