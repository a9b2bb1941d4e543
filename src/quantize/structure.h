// The structural stage of the planner: where values are rounded, and which channels must share a scale.
// It needs no statistics.
#pragma once

#include <set>

#include "ir/graph.h"

namespace intaglio::quantize {

/// Which scale each entry of one axis of a value has.
struct ScaleLayout {
  /// -1 where the whole value has one scale.
  int64_t axis = -1;
  /// For each entry, the number of its scale. Entries with the same number share a scale.
  std::vector<int> scales;
};

struct Structure {
  /// By node id, for the values that are held as codes.
  std::map<size_t, ScaleLayout> coded;
  /// The ids of those among them that are computed in float and then rounded. The rest only move codes.
  std::vector<size_t> rounded;
  int scale_count = 0;
  /// The ids of the nodes that run on an integer kernel, which reads their first input as codes.
  std::set<size_t> kernels;
};

/// A value is held as codes if an integer kernel reads it, directly or through ops that only move elements.
/// It is rounded once, where it is computed. So no Concat, Split or shuffle ever needs a rescale.
/// The nodes whose ids are in `left_in_float` get no integer kernel.
Structure plan_structure(const Graph& graph, const std::set<size_t>& left_in_float = {});

/// Whether there is an integer kernel for the node.
bool multiplies_codes(const Node& node);

/// The inputs whose elements the node only moves. Empty if it computes new values.
std::span<Node* const> moved_inputs(const Node& node);

}  // namespace intaglio::quantize
