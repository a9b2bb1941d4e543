// From primitives back to ONNX nodes.
//
// The graph is channels-last and ONNX is channels-first. So a transpose writes no node: it only changes the
// order by which a value refers to its tensor. Most ops work in any order, and the others ask for the one
// they need.
#pragma once

#include "compiler/ir/graph.h"
#include "exports/onnx/draft.h"

namespace intaglio::exports {

/// Axis i of the graph's value is axis `order[i]` of the tensor.
struct Value {
  std::string tensor;
  Shape order;
  /// The mark whose DequantizeLinear gives the tensor, if one does.
  const Node* rounding = nullptr;
};

/// One input of an ONNX node that a mark gives a precision.
struct MarkedInput {
  std::string node;
  size_t input;
  DType type;
  /// Zero for float, and for weights.
  float scale = 0;
};

class Writer {
 public:
  /// Without `writes_marks`, marks write no node and are listed in `marked_inputs`.
  Writer(Draft& target, bool writes_marks) : draft(target), writes_marks_(writes_marks) {}

  void define(const Node& node, Value value) { values_[&node] = std::move(value); }
  void write(const Node& node);

  [[nodiscard]] const Value& value(const Node& node) const { return values_.at(&node); }
  /// The axis order in which the largest of the values is already stored.
  [[nodiscard]] Shape order_of(std::span<Node* const> values) const;
  [[nodiscard]] Shape order_of(Node* node) const { return order_of(std::span(&node, 1)); }
  std::string read(const Node& node, const Shape& order);
  /// Reads the value in the graph's own axis order.
  std::string read(const Node& node);
  std::string read_channels_first(const Node& node);
  /// Casts the indices to int32 if the axis allows it, since some chips take nothing wider.
  std::string read_indices(const Node& indices, const Shape& order, int64_t axis_size);

  /// Multiplies a tensor that the current node has read. If that has a mark, the product gets a wider one.
  std::string scaled(const std::string& tensor, const std::vector<float>& factors);

  Draft& draft;
  /// These two are as in `OnnxStyle`.
  bool avoids_average_pools = false;
  bool aligns_corners = false;
  std::vector<MarkedInput> marked_inputs;
  /// The names of the nodes that stand in for a NonZero.
  std::set<std::string> filters;

 private:
  Value write_mark(const Node& mark);
  std::string reorder(const Node& node, const Value& stored, const Shape& order);
  std::string round(const std::string& tensor, const Node& mark);

  bool writes_marks_;
  std::map<const Node*, Value> values_;
  std::map<std::pair<const Node*, Shape>, std::string> reordered_;
  /// The type and the scale of each marked tensor that the current node has read.
  std::map<std::string, std::pair<DType, float>> marks_read_;
};

/// The order of an image whose tensor is NCHW.
Shape channels_first_order(int64_t rank);
/// The shape of the tensor that holds the value in that order.
Shape stored_shape(const Node& node, const Shape& order);

/// Each of these writes one family of ops, and gives nothing for an op of another.
std::optional<Value> write_raised(Writer& writer, const Node& node);
std::optional<Value> write_whole_activation(Writer& writer, const Node& node);
std::optional<Value> write_pointwise(Writer& writer, const Node& node);
std::optional<Value> write_layout(Writer& writer, const Node& node);
std::optional<Value> write_layer(Writer& writer, const Node& node);
std::optional<Value> write_indexing(Writer& writer, const Node& node);

/// The sum of each window times `weight`, as a depthwise convolution.
std::string write_window_sums(Draft& draft, const std::string& image, int64_t channels, float weight,
                              OnnxAttributes window);

/// The attributes of a convolution or a pool.
OnnxAttributes window_attributes(const Node& node);

template <class... Parts>
[[noreturn]] void refuse_export(const Node& node, const Parts&... what) {
  fail(ErrorKind::unsupported, "cannot export ", describe_sources(node), ": ", what...,
       ". End the model before it with --output-node, or deploy the .itg file.");
}

}  // namespace intaglio::exports
