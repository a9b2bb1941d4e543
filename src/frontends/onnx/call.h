#pragma once

#include "compiler/ir/graph.h"
#include "frontends/onnx/source_model.h"

namespace intaglio::onnx {

/// One ONNX node, as its importer sees it. An accessor throws if its input or attribute is missing or has the
/// wrong type, and import.cc adds the node's name to the message.
class Call {
 public:
  /// `inputs` has null for each absent optional input.
  Call(Graph& graph, const SourceNode& node, std::vector<Node*> inputs, int64_t opset)
      : graph_(graph), node_(node), inputs_(std::move(inputs)), opset_(opset) {}

  [[nodiscard]] Graph& graph() const { return graph_; }
  [[nodiscard]] int64_t opset() const { return opset_; }

  /// The inputs that are present. Throws if there are none.
  [[nodiscard]] std::vector<Node*> inputs() const;
  [[nodiscard]] bool has_input(size_t index) const {
    return index < inputs_.size() && inputs_[index] != nullptr;
  }
  /// Exporters also write an absent input as a tensor with no elements.
  [[nodiscard]] bool has_elements(size_t index) const { return has_input(index) && input(index)->size() > 0; }
  [[nodiscard]] Node* input(size_t index) const;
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
  std::vector<Node*> inputs_;
  int64_t opset_;
};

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
