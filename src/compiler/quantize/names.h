// What plans, reports and messages call the values and layers of a graph.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::quantize {

/// A convolution or a matrix product.
bool is_layer(const Node& node);

/// A unique name for each value, by node id: the tensor's name in the user's model. A value that has none
/// there is named after the node that it is part of, as in "norm:mul".
std::vector<std::string> name_values(const Graph& graph);

/// A unique name for each layer, by node id: that of its node in the user's model.
std::map<size_t, std::string> name_layers(const Graph& graph);

/// For messages: the name of a value in the user's model, or else the nodes that compute it.
std::string describe_value(const Node& value);

}  // namespace intaglio::quantize
