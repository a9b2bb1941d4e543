// One run of a PyTorch model's forward, as a list of calls and an ONNX model that does the same.
#pragma once

#include <set>

#include "compiler/ir/node.h"
#include "frontends/onnx/source_model.h"
#include "intaglio/quantization.hpp"

namespace intaglio::training {

/// A call of one torch function. The ONNX model exposes the call's tensors as extra, *debug* outputs.
struct Call {
  std::string key;
  /// The names of the debug outputs that hold the call's tensors. An argument that cannot be rounded has "".
  std::vector<std::string> arguments;
  std::vector<std::string> results;

  /// The position of the argument that the weights multiply, if training can round those weights.
  std::optional<size_t> layer_input;
  /// The output channels of such a layer. Training gives the weights of each a scale.
  size_t output_channels = 0;
  /// A stub rounds its argument, for everything that reads it.
  bool is_stub = false;
  /// A view's result shares memory with its argument, so training cannot give the call a rounded copy.
  bool is_view = false;
  bool is_float = false;

  /// What the user asks of the call's arguments (`reads`) and of its result (`gives` and `range`).
  std::optional<Precision> reads;
  std::optional<Precision> gives;
  std::optional<RangeRule> range;
  /// Calls with the same non-empty name here share the scale of their results.
  std::string shared_scale;
};

/// One argument of one call.
struct Argument {
  size_t call;
  size_t position;

  auto operator<=>(const Argument&) const = default;
};

/// Tells which calls the nodes of the imported graph belong to.
class Recording {
 public:
  /// Takes the debug outputs out of the model, labels their tensors, and names each node after its call.
  Recording(onnx::SourceModel& model, std::vector<Call> calls);

  [[nodiscard]] const std::vector<Call>& calls() const { return calls_; }
  /// The indices of the calls whose work the node does.
  [[nodiscard]] std::set<size_t> calls_of(const Node& node) const;
  /// The one among them whose weights training rounds, if any.
  [[nodiscard]] std::optional<size_t> layer_of(const Node& node) const;
  [[nodiscard]] Argument argument_of(const Label& label) const { return arguments_[label.number]; }
  [[nodiscard]] const Call& call_of(const Label& label) const { return calls_[argument_of(label).call]; }

 private:
  std::vector<Call> calls_;
  std::map<std::string, size_t> calls_by_node_;
  /// Indexed by the label's number.
  std::vector<Argument> arguments_;
};

}  // namespace intaglio::training
