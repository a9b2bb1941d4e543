// What plans, reports and messages call the values and layers of a graph.
#pragma once

#include "ir/graph.h"

namespace intaglio::quantize {

/// By node id, and all different: the tensor's name in the user's model, or else that of the last node there
/// that computes it. A convolution goes by its node.
std::vector<std::string> name_values(const Graph& graph);

/// The first few, and how many more there are.
std::string some_of(const std::vector<std::string>& items);

}  // namespace intaglio::quantize
