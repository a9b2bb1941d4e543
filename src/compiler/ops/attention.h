// Attention as one op, and the primitives that it stands for.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::ops {

/// (queries, keys, values, operands...) {functions, guarded}: softmax(queries * keys) * values. Before the
/// softmax, each function takes the scores and one operand, such as a scale or a mask. `select` takes two,
/// and then the scores. If it is guarded, a softmax that is NaN counts as zeros. Only `specialize` makes it.
extern const Op kAttention;
/// The same, with both products in int8 at scales that each run finds, as docs/arithmetic.md describes. Only
/// a plan makes it.
extern const Op kQuantizedAttention;

inline bool is_attention(const Node& node) { return node.is(kAttention) || node.is(kQuantizedAttention); }

/// Primitives that together are an attention, and whose intermediate results nothing else reads.
struct AttentionPattern {
  /// From the product of queries and keys to that with the values.
  std::vector<const Node*> nodes;
  /// The inputs and attributes of a `kAttention`.
  std::vector<Node*> inputs;
  Shape functions;
  bool is_guarded = false;

  /// Empty if `add_quantized` keeps the function, apart from rounding.
  [[nodiscard]] std::string_view obstacle_to_quantizing() const;
  /// These add one op for the whole pattern. `operands` stand for `inputs`, and may be in another graph.
  [[nodiscard]] Node* add_fused() const;
  [[nodiscard]] Node* add_quantized(std::vector<Node*> operands) const;
};

/// The nodes from a matrix product to `scores`, if they only scale, mask or reshape its result and have no
/// other readers. Empty otherwise.
std::vector<const Node*> path_of_scores(const Node& scores);

/// The attention that ends in this node, if one does.
std::optional<AttentionPattern> match_attention(const Node& product);

}  // namespace intaglio::ops
