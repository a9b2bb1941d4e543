#pragma once

#include "compiler/quantize/structure/structure.h"
#include "compiler/targets/target.h"
#include "intaglio/quantization.hpp"

namespace intaglio::quantize {

/// For each group, about how long its values and kernels take at these rates.
std::vector<double> group_costs(const Graph& graph, const Structure& structure, const Costs& rates);

/// Finds the products of a few rows with weights that many others share, as in an unrolled recurrence. Each
/// would fold its input's scales into its own copy of the weights, and fetching those copies costs more than
/// multiplying floats.
std::vector<const Node*> recurrent_products(const Graph& graph);

}  // namespace intaglio::quantize
