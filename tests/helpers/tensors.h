// Makes inputs and compares outputs.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio {

/// Floats from -1 to 1, int64 from -2 to 2 so that they can be indices, and other types over their range.
TensorMap random_inputs(const Graph& graph, uint64_t seed = 0);

/// With NaN, infinities, denormals and the like among the floats.
TensorMap with_special_values(TensorMap inputs);

/// Describes the first difference. Empty if the two have the same names, types, shapes and bytes.
std::string difference(const TensorMap& expected, const TensorMap& actual);

/// The signal-to-error ratio of the worst output.
double decibels(const TensorMap& expected, const TensorMap& actual);

}  // namespace intaglio
