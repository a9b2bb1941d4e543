// The CPU rounds only what an integer kernel reads. An accelerator also rounds between its other operators.
#pragma once

#include "quantize/pins.h"

namespace intaglio::quantize {

/// A node that gives its input's codes back as floats, and so makes the planner round that input.
inline bool is_boundary(const Node& node) { return node.is(Function::identity); }

/// Wherever a node that `is_on_chip` reads what another of the user's nodes computed. A convolution stays
/// fused with a residual add and a Relu, and coordinates and indices stay exact.
std::set<Edge> find_boundaries(const Graph& graph, const std::function<bool(const Node&)>& is_on_chip);

void mark_boundaries(Graph& graph, const std::set<Edge>& edges);

/// For what only a boundary rounds: a narrower range where its reader can use no more, and more precision
/// where it holds infinities or would give them.
std::vector<Pin> pins_from_readers(const Graph& graph, const Statistics& statistics);

}  // namespace intaglio::quantize
