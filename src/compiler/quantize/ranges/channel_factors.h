#pragma once

#include <set>

#include "compiler/ir/graph.h"
#include "support/disjoint_sets.h"

namespace intaglio::quantize {

/// Finds the channels that can be multiplied by a positive factor with no change to the graph's function.
///
/// A factor starts in the weights of a convolution, passes through ops that commute with it (Relu, pools,
/// sums, moves), and ends in the weights of the convolutions that read it. Any other reader holds it at 1.
class ChannelFactors {
 public:
  /// Factors also pass the nodes whose ids are in `passed`, which then changes the function.
  explicit ChannelFactors(Graph& graph, const std::set<size_t>& passed = {});

  /// Holds the factors of all the value's channels at 1.
  void hold(const Node& value);

  /// Channels that must have the same factor get the same variable. A channel that is held has none.
  std::optional<int> variable_of(const Node& value, int64_t channel);

  /// Changes the graph's constants. Variables that are not listed stay at 1.
  void apply(const std::map<int, double>& factors);

 private:
  /// Each returns the variable of each entry of the node's last axis, or nothing if all are held.
  std::vector<int> follow(const Node& node);
  std::vector<int> follow_pointwise(const Node& node);
  std::vector<int> follow_move(const Node& node);
  std::vector<int> join_inputs(const Node& node);
  [[nodiscard]] std::vector<int> variables_of(const Node& value) const;

  DisjointSets sets_;
  std::vector<std::vector<int>> variables_;
  /// The nodes whose constants take up a factor.
  std::vector<const Node*> absorbers_;
};

}  // namespace intaglio::quantize
