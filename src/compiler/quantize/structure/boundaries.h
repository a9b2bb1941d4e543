// The CPU rounds only what an integer kernel reads. An accelerator also rounds between its other operators.
#pragma once

#include "compiler/ops/pointwise.h"
#include "compiler/quantize/structure/pins.h"
#include "compiler/targets/target.h"

namespace intaglio::quantize {

inline bool is_boundary(const Node& node) { return node.is(ops::kBoundary); }

/// Wherever a node on the accelerator reads what another of the user's nodes computed, unless the target
/// fuses the two. Coordinates and indices stay exact.
std::set<Edge> find_boundaries(const Graph& graph, const TargetDescription& target,
                               const Placements& placements);

/// Keeps the layers that fall back to the CPU in float, and limits the precision of what each other node
/// reads.
void constrain_to_placements(const Graph& graph, const TargetDescription& target,
                             const Placements& placements, Pins& pins);

void mark_boundaries(Graph& graph, const std::set<Edge>& edges);

/// For what only a boundary rounds: a narrower range where its reader can use no more, and more precision
/// where it holds infinities or would give them.
std::vector<Pin> pins_from_readers(const Graph& graph, const Statistics& statistics);

}  // namespace intaglio::quantize
