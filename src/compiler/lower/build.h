#pragma once

#include "compiler/ir/graph.h"
#include "intaglio/runtime.hpp"

namespace intaglio {

/// The bytes of an .itg file that runs the graph as it is.
std::vector<std::byte> build_file(const Graph& graph);
Model build_model(const Graph& graph);

}  // namespace intaglio
