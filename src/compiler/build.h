#pragma once

#include "intaglio/runtime.hpp"
#include "ir/graph.h"

namespace intaglio {

/// The .itg file for a graph.
std::vector<std::byte> build_file(const Graph& graph, const Preprocessing& preprocessing = {});

/// That file, loaded as a user would load it. So whatever compiles, loads.
Model build_model(const Graph& graph, const Preprocessing& preprocessing = {});

}  // namespace intaglio
