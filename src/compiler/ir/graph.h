#pragma once

#include <functional>

#include "compiler/ir/node.h"
#include "support/fail.h"

namespace intaglio {

struct GraphOutput {
  std::string name;
  Node* value;
};

/// Nodes in SSA form, each after its inputs.
class Graph {
 public:
  Graph() = default;
  Graph(Graph&& other) noexcept { *this = std::move(other); }
  Graph& operator=(Graph&& other) noexcept;
  /// In the copy, nodes keep their ids and share their constants with this graph.
  [[nodiscard]] Graph clone() const;

  /// The axes listed in `bounded_axes` get lengths of their own; `type` gives their capacities.
  Node* add_input(std::string name, const Type& type, const Shape& bounded_axes = {});
  Node* add_constant(std::shared_ptr<const Tensor> value);
  Node* add_constant(Tensor value) { return add_constant(std::make_shared<const Tensor>(std::move(value))); }
  /// Infers the node's type. A node whose inputs are all constants is folded, if memory allows.
  Node* add(const Op& op, std::vector<Node*> inputs, Attributes attributes = {});
  void add_output(std::string name, Node* value);
  void clear_outputs();

  /// Inlines `source`, with `inputs` in place of its own, and gives the values of its outputs.
  std::vector<Node*> add_copy(const Graph& source, std::span<Node* const> inputs);

  /// Records which nodes of the user's model the nodes that are added next come from.
  void set_sources(std::vector<std::string> sources) { sources_ = std::move(sources); }

  [[nodiscard]] const std::vector<Node*>& nodes() const { return order_; }
  [[nodiscard]] const std::vector<Node*>& inputs() const { return inputs_; }
  [[nodiscard]] const std::vector<GraphOutput>& outputs() const { return outputs_; }
  /// The outputs' names, types and shapes.
  [[nodiscard]] std::vector<TensorSpec> output_specs() const;

  /// Gives a replacement for a node, of the same type, or null to keep it.
  using Rule = std::function<Node*(Node&)>;
  /// Offers each node to `rule` in order, with its inputs already replaced. Nodes that the rule adds are not
  /// offered. Afterwards, pointers to nodes that no output needs are invalid.
  void rewrite(const Rule& rule);

  /// Deletes the nodes that no output needs, and numbers the rest.
  void prune();

  /// Throws unless every node comes after its inputs and has the type that its op infers.
  void verify() const;

 private:
  Node* append(Node node);
  /// The node's value as a constant. Null if an input is not constant, or the value needs too much memory.
  Node* fold(const Node& node);

  std::vector<std::unique_ptr<Node>> storage_;
  std::vector<Node*> order_;
  std::vector<Node*> inputs_;
  std::vector<GraphOutput> outputs_;
  std::vector<std::string> sources_;
  /// The bytes of all constants so far: those that the model gave, and those that folding computed.
  int64_t given_bytes_ = 0;
  int64_t folded_bytes_ = 0;
};

/// "node 'a'" or "nodes 'a', 'b'", for messages.
std::string describe_sources(const Node& node);

}  // namespace intaglio
