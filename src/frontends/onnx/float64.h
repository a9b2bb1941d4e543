// Intaglio computes in float32. That is as good as float64 for a network's own values, which exporters widen
// by accident, but not for a timestamp or a map coordinate, whose leading digits a subtraction cancels.
#pragma once

#include <set>

#include "compiler/ir/node.h"
#include "frontends/onnx/source_model.h"

namespace intaglio::onnx {

/// Tracks which tensors are float64, as the nodes are visited in order.
class Float64Check {
 public:
  explicit Float64Check(const SourceGraph& graph);

  /// Records the initializers and the inputs of one of the node's subgraphs.
  void enter(const SourceNode& node, const SourceGraph& subgraph);
  /// Throws if the node needs more digits than float32 has. `inputs` are its imported operands.
  void check(const SourceNode& node, std::span<Node* const> inputs);
  [[nodiscard]] bool may_cancel(const SourceNode& node) const;
  /// Records whether the node's outputs are float64, and whether they derive from the caller's wide inputs.
  void follow(const SourceNode& node);

 private:
  void add_initializers(const SourceGraph& graph);
  [[nodiscard]] bool gives_exponent(const SourceNode& node) const;
  [[nodiscard]] bool gives_float64(const SourceNode& node) const;

  std::set<std::string> float64_;
  /// Tensors that hold the caller's float64 or wide integer values, or arithmetic on those.
  std::set<std::string> from_caller_;
  /// The inputs of Exp nodes. A softmax subtracts its largest logit there, and that cancellation is harmless.
  std::set<std::string> exponents_;
};

/// Names the first node that adds to or compares a float64 input's values. Only samples can tell whether that
/// node cancels their leading digits.
std::optional<std::string> find_float64_cancellation(const SourceGraph& graph);

}  // namespace intaglio::onnx
