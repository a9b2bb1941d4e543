// Intaglio computes in float32. That is as good as float64 for a network's own values, which exporters widen
// by accident, but not for a timestamp or a map coordinate, whose leading digits a subtraction cancels.
#pragma once

#include <set>

#include "compiler/ir/node.h"
#include "frontends/onnx/source_model.h"

namespace intaglio::onnx {

/// Follows which tensors are float64, node by node.
class Float64Check {
 public:
  explicit Float64Check(const SourceGraph& graph);

  /// Adds the initializers of a branch.
  void add_initializers(const SourceGraph& graph);
  /// Throws if the node needs more digits than float32 has. `inputs` are its imported operands.
  void check(const SourceNode& node, std::span<Node* const> inputs);
  [[nodiscard]] bool may_cancel(const SourceNode& node) const;
  /// Records what the node's outputs hold.
  void follow(const SourceNode& node);

 private:
  [[nodiscard]] bool gives_exponent(const SourceNode& node) const;
  [[nodiscard]] bool gives_float64(const SourceNode& node) const;

  std::set<std::string> float64_;
  /// Tensors that hold the caller's float64 or wide integer values, or arithmetic on those.
  std::set<std::string> from_caller_;
  /// What Exp reads. A softmax subtracts its largest logit there, which is no offset.
  std::set<std::string> exponents_;
};

/// Names the first node that adds to or compares a float64 input's values. Only samples can tell whether it
/// cancels their leading digits.
std::optional<std::string> find_float64_cancellation(const SourceGraph& graph);

}  // namespace intaglio::onnx
