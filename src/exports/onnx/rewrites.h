// Rewrites for a chip's compiler. Each keeps the float function of a graph with static shapes.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::exports {

/// A concatenation that only another along the same axis reads becomes part of it, so no rescale lies
/// between.
void flatten_concats(Graph& graph);

/// A scatter whose indices are constants becomes slices and a concatenation, or a gather.
void replace_constant_scatters(Graph& graph);

}  // namespace intaglio::exports
