// One run of a PyTorch model's forward, as a list of calls and an ONNX model that does the same.
#pragma once

#include <set>

#include "compiler/ir/node.h"
#include "frontends/onnx/source_model.h"
#include "intaglio/quantization.hpp"

namespace intaglio::training {

/// A call of one torch function. The ONNX model gives its tensors as further outputs, which are its *debug
/// outputs*.
struct Call {
  std::string key;
  /// The debug outputs of the tensors that it takes, or "" for those that cannot be rounded, and of those
  /// that it gives.
  std::vector<std::string> arguments;
  std::vector<std::string> results;

  /// Set if training can round the call's weights: the argument that they multiply.
  std::optional<size_t> layer_input;
  /// A stub rounds its argument, for everything that reads it.
  bool is_stub = false;
  /// Its result shares memory with its argument, so training cannot give it a rounded copy.
  bool is_view = false;
  bool is_float = false;

  /// What the user asks of the tensors that it reads, and of its result.
  std::optional<Precision> reads;
  std::optional<Precision> gives;
  std::optional<RangeRule> range;
  /// The results of the calls that have one such name share a scale.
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
  /// Those whose work the node does.
  [[nodiscard]] std::set<size_t> calls_of(const Node& node) const;
  [[nodiscard]] Argument argument_of(const Label& label) const { return arguments_[label.number]; }

 private:
  std::vector<Call> calls_;
  std::map<std::string, size_t> calls_by_node_;
  /// By the number of the label.
  std::vector<Argument> arguments_;
};

}  // namespace intaglio::training
