#pragma once

#include "compiler/lower/emitter.h"

namespace intaglio::lower {

/// From a graph to steps over one arena. It never adds or removes a rounding.
Lowered lower_graph(const Graph& graph);

}  // namespace intaglio::lower
