#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>

#include "compiler/ir/op.h"
#include "compiler/ir/type.h"
#include "numerics/function.h"

namespace intaglio {

class Graph;

using Attribute = std::variant<int64_t, float, Shape>;
using Attributes = std::map<std::string, Attribute, std::less<>>;
/// Ties a tensor of the user's model to the node that holds its elements, for as long as rewrites keep them.
struct Label {
  size_t number;
  /// Axis i of the tensor is axis order[i] of the node.
  Shape order;
};

/// An operation and the one value that it gives.
struct Node {
  Graph* graph = nullptr;
  const Op* op = nullptr;
  std::vector<Node*> inputs;
  Attributes attributes;
  Type type;
  /// Null unless the node is a constant.
  std::shared_ptr<const Tensor> value;

  /// The value's name in the user's model, if it has one.
  std::string name;
  /// The names of the nodes in the user's model that this node computes.
  std::vector<std::string> sources;
  std::vector<Label> labels;

  /// The position in `Graph::nodes`. During a rewrite, a new node may share its id with an old one.
  size_t id = 0;
  /// How many inputs of nodes, and outputs of the graph, are this value.
  int readers = 0;

  [[nodiscard]] bool is(const Op& other) const { return op == &other; }
  [[nodiscard]] bool is(Function function) const { return op->function == function; }
  [[nodiscard]] bool is_constant() const { return value != nullptr; }

  [[nodiscard]] DType dtype() const { return type.dtype; }
  [[nodiscard]] const Shape& shape() const { return type.shape(); }
  [[nodiscard]] int64_t rank() const { return type.rank(); }
  [[nodiscard]] int64_t size() const { return element_count(shape()); }

  /// The inputs whose elements the op only moves. Empty if it computes new values.
  [[nodiscard]] std::span<Node* const> moved_inputs() const {
    return std::span(inputs).first(op->moves.value(*this));
  }

  /// These throw if the input or attribute is missing.
  [[nodiscard]] Node* input(size_t index) const;
  [[nodiscard]] int64_t integer(std::string_view attribute) const;
  [[nodiscard]] float real(std::string_view attribute) const;
  [[nodiscard]] const Shape& integers(std::string_view attribute) const;
  /// The attribute "axis", which must be an axis of the first input.
  [[nodiscard]] int64_t axis() const;

  /// The value of a constant whose elements are all the same.
  [[nodiscard]] std::optional<double> uniform_value() const;

  void add_sources(const Node& other);
  /// A transpose passes the label on to its input, since rewrites add and remove transposes freely.
  void add_label(Label label);
};

}  // namespace intaglio
