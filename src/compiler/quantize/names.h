// What plans, reports and messages call the values and layers of a graph.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::quantize {

/// A convolution or a matrix product.
bool is_layer(const Node& node);

/// By node id, and all different: the tensor's name in the user's model. One that is not there is called
/// after the node that it is part of, as in "norm:mul".
std::vector<std::string> name_values(const Graph& graph);

/// By node id, and all different: the name of each layer's node in the user's model.
std::map<size_t, std::string> name_layers(const Graph& graph);

/// The first few, and how many more there are.
std::string some_of(const std::vector<std::string>& items);

}  // namespace intaglio::quantize
