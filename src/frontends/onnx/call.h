#pragma once

#include "compiler/ir/graph.h"
#include "frontends/onnx/source_model.h"

namespace intaglio::onnx {

/// A list of tensors whose capacity is known at compile time.
struct Sequence {
  std::vector<Node*> items;
  /// An int64 scalar, if a loop has left the number of items to each run. Otherwise it is null.
  Node* length = nullptr;
};

/// What a name in the model stands for. A null tensor is an absent one.
using Value = std::variant<Node*, Sequence>;

/// Where in the model a node is.
struct Context {
  /// Imports the body or a branch of the node, and gives its outputs. `runs` is as below.
  std::function<std::vector<Value>(const SourceGraph&, std::span<const Value> inputs, Node* runs)> import;
  /// In an iteration of a loop that may have ended, a boolean scalar that says whether it has not. The
  /// iteration is computed either way. Elsewhere this is null.
  Node* runs = nullptr;
  /// As in `SourceModel`.
  bool keeps_recurrences_whole = false;
};

/// The refusal of a node that needs a value at compile time.
struct NotConstant : Error {
  NotConstant(const std::string& message, std::vector<std::string> names)
      : Error(ErrorKind::unsupported, message), inputs(std::move(names)) {}
  /// The model's inputs that the value comes from, if all of them are small enough to be fixed.
  std::vector<std::string> inputs;
};

/// One ONNX node, as its importer sees it. An accessor throws if its input or attribute is missing or has the
/// wrong type, and import.cc adds the node's name to the message.
class Call {
 public:
  /// `inputs` has null for each absent optional input.
  Call(Graph& graph, const SourceNode& node, std::vector<Value> inputs, int64_t opset, Context context = {})
      : graph_(graph), node_(node), inputs_(std::move(inputs)), opset_(opset), context_(std::move(context)) {}

  [[nodiscard]] Graph& graph() const { return graph_; }
  [[nodiscard]] int64_t opset() const { return opset_; }
  [[nodiscard]] const Context& context() const { return context_; }

  /// The inputs that are present. Throws if there are none.
  [[nodiscard]] std::vector<Node*> inputs() const;
  [[nodiscard]] size_t input_count() const { return inputs_.size(); }
  [[nodiscard]] bool has_input(size_t index) const;
  /// Exporters also write an absent input as a tensor with no elements.
  [[nodiscard]] bool has_elements(size_t index) const { return has_input(index) && input(index)->size() > 0; }
  [[nodiscard]] Node* input(size_t index) const;
  [[nodiscard]] const Sequence& sequence(size_t index) const;
  [[nodiscard]] const Value& value(size_t index) const;
  /// An input that must be known at compile time. `role` names it in the message if it is not.
  [[nodiscard]] const Tensor& constant(size_t index, std::string_view role) const;

  [[nodiscard]] size_t output_count() const { return node_.outputs.size(); }
  [[nodiscard]] bool wants_output(size_t index) const {
    return index < output_count() && !node_.outputs[index].empty();
  }

  [[nodiscard]] bool has(std::string_view attribute) const { return node_.attributes.contains(attribute); }
  template <class T>
  [[nodiscard]] const T& get(std::string_view attribute) const {
    const auto found = node_.attributes.find(attribute);
    require(found != node_.attributes.end(), "it lacks the attribute ", attribute);
    require(std::holds_alternative<T>(found->second), "its attribute ", attribute, " has a wrong type");
    return std::get<T>(found->second);
  }
  [[nodiscard]] int64_t integer(std::string_view name, int64_t fallback) const {
    return has(name) ? get<int64_t>(name) : fallback;
  }
  [[nodiscard]] bool flag(std::string_view name, bool fallback = false) const {
    return integer(name, fallback ? 1 : 0) != 0;
  }
  [[nodiscard]] float real(std::string_view name, float fallback) const {
    return has(name) ? get<float>(name) : fallback;
  }
  [[nodiscard]] Shape integers(std::string_view name, const Shape& fallback) const {
    return has(name) ? get<Shape>(name) : fallback;
  }
  [[nodiscard]] const SourceGraph& subgraph(std::string_view name) const {
    return *get<std::shared_ptr<const SourceGraph>>(name);
  }
  /// One of `choices`, of which the first is the default.
  [[nodiscard]] std::string_view choice(std::string_view name,
                                        std::initializer_list<std::string_view> choices) const;

  /// A list that older opsets give as the attribute `name`, and newer ones as input `index`.
  [[nodiscard]] std::optional<Shape> list(std::string_view name, size_t index) const;

  /// The attribute "axis" for a tensor of `rank` axes, made non-negative.
  [[nodiscard]] int64_t axis(int64_t rank, int64_t fallback) const;

 private:
  Graph& graph_;
  const SourceNode& node_;
  std::vector<Value> inputs_;
  int64_t opset_;
  Context context_;
};

/// Throws if the value is a sequence. `role` names it in the message.
Node* tensor_in(const Value& value, std::string_view role);

/// Makes an axis that counts from the end non-negative. Throws if it is out of range.
int64_t checked_axis(int64_t axis, int64_t rank);
/// The axes, made non-negative and sorted. Throws if one is out of range or repeated.
Shape checked_axes(Shape axes, int64_t rank);

/// All floats are computed in float32.
DType computed_type(DType dtype);

Node* add_constant(Graph& graph, const SourceTensor& tensor);

/// Throws for a model that is valid ONNX but not supported. The message should end with what to change.
template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  fail(ErrorKind::unsupported, parts...);
}

}  // namespace intaglio::onnx
