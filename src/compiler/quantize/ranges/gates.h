// Cross-layer equalization cannot pass a SiLU or a hard swish, x * gate(x), since the gate needs x in its own
// units. But it can pass the product, once the gate has a copy of x.
#pragma once

#include <set>

#include "compiler/ir/graph.h"

namespace intaglio::quantize {

/// The ids of the layers whose rounded result a SiLU or a hard swish reads. The graph has its boundaries.
std::set<size_t> find_gated_layers(const Graph& graph);

/// Those of them for which one scale for all channels would lose over 3.5 bits, as their weights tell.
std::set<size_t> choose_gates_to_separate(Graph& graph);

/// Rewrites x * gate(x) after these layers as x * gate(d(x)), where d is a depthwise layer that equalization
/// can then change. That costs two more operators.
void separate_gates(Graph& graph, const std::set<size_t>& layers);

}  // namespace intaglio::quantize
