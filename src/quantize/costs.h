#pragma once

#include "intaglio/quantization.hpp"
#include "quantize/structure.h"

namespace intaglio::quantize {

/// For each group, about how long its values and kernels take at this precision, in int8 multiply-adds. It is
/// a table and never a timing, so that the file does not depend on the machine.
std::vector<double> group_costs(const Graph& graph, const Structure& structure, Precision precision);

/// The products of a few rows with weights that many others share, as in an unrolled recurrence. Each would
/// fold its own scales into its own copy of them, and fetching those costs more than multiplying floats.
std::vector<const Node*> recurrent_products(const Graph& graph);

}  // namespace intaglio::quantize
