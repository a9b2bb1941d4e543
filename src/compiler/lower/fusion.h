// Decides which nodes share a step. Floats pass between them unrounded, so this never changes a result.
#pragma once

#include <optional>

#include "compiler/ir/graph.h"

namespace intaglio::lower {

/// A step's worth of nodes: at most one with a kernel of its own, and the pointwise ones that follow it.
struct Group {
  const Node* kernel = nullptr;

  /// In order. Only the last value of the group is stored.
  std::vector<const Node*> pointwise;
};

struct Fusion {
  /// By the id of the node whose value the group stores.
  std::map<size_t, Group> groups;
  /// By node id: the value exists only inside other nodes' steps.
  std::vector<bool> is_inlined;
};

Fusion plan_fusion(const Graph& graph);

}  // namespace intaglio::lower
