// Rewrites for a chip's compiler. Each keeps the float function of a graph with static shapes.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::exports {

/// Nested concatenations along one axis become one, so that no requantization lies between them.
void flatten_concats(Graph& graph);

/// A scatter whose indices are constants becomes slices and a concatenation, or a gather.
void replace_constant_scatters(Graph& graph);

}  // namespace intaglio::exports
