// The CPU rounds only what an integer kernel reads. An accelerator also rounds between its other operators. A
// boundary is an identity node at such a place. It reads codes as a kernel does, so one planner serves both.
#pragma once

#include "compiler/ops/pointwise.h"
#include "compiler/quantize/structure/pins.h"
#include "compiler/targets/target.h"

namespace intaglio::quantize {

inline bool is_boundary(const Node& node) { return node.is(ops::kBoundary); }

/// Finds the edges where a node on the accelerator reads what another of the user's nodes computed, unless
/// the target fuses the two. On the CPU there are none, but for those that `round_products` asks for: where a
/// product of two computed tensors reads them. Coordinates and indices stay exact.
std::set<Edge> find_boundaries(const Graph& graph, const TargetDescription& target,
                               const Placements& placements, bool round_products);

/// Keeps the layers that fall back to the CPU in float, and limits the precision that other nodes read.
void constrain_to_placements(const Graph& graph, const TargetDescription& target,
                             const Placements& placements, Pins& pins);

void mark_boundaries(Graph& graph, const std::set<Edge>& edges);

/// Turns each of the user's divisions by a rounded value into a product with its rounded reciprocal.
void split_divisions(Graph& graph, const Placements& placements);

/// The pairs of a linear Resize's or a sampler's input and result, which have one scale if it works on codes.
std::vector<std::vector<size_t>> find_interpolated_pairs(const Graph& graph);

/// The pairs of a LeakyRelu or PRelu and the layer that only it reads. If both have one scale,
/// positive codes pass unchanged, and so are rounded once and not twice.
std::vector<std::vector<size_t>> find_rectified_pairs(const Graph& graph);

/// Pins for the values that boundaries read: a narrower range where the reader can use no more, and more
/// precision where the value holds positions or infinities, or would cause infinities.
std::vector<Pin> pins_from_readers(const Graph& graph, const Statistics& statistics,
                                   bool divides_by_tables = false);

}  // namespace intaglio::quantize
