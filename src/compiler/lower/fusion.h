// Decides which nodes share a step. Floats pass between them unrounded, so this never changes a result.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::lower {

/// The nodes of one step: at most one with a kernel of its own, and the pointwise ones that follow it.
struct Group {
  const Node* kernel = nullptr;
  /// The epilogue's nodes, in order. Only the last value of the group is stored.
  std::vector<const Node*> pointwise;
};

struct Fusion {
  /// Each group, by the id of the node whose value it stores.
  std::map<size_t, Group> groups;
  /// By node id, whether the value exists only inside other nodes' steps.
  std::vector<bool> is_inlined;
};

Fusion plan_fusion(const Graph& graph);

/// A comparison of integers gives their type, and a cast follows. If nothing else reads the comparison, the
/// cast's step computes it. Null for any other node.
const Node* comparison_inside(const Node& cast);

}  // namespace intaglio::lower
