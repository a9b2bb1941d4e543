#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::exports {

/// An int64 tensor of one element, with the true length of one axis of an input or an output.
struct Count {
  std::string name;
  std::string tensor;
  int64_t axis;
};

struct Padded {
  /// Every axis is at its capacity. The counts follow the other inputs and outputs. An input may have
  /// anything beyond its length, and an output has zeros.
  Graph graph;
  std::vector<Count> input_counts;
  std::vector<Count> output_counts;
};

/// Turns varying lengths into padding and counts.
Padded pad_lengths(const Graph& graph);

}  // namespace intaglio::exports
