// Ops that compute each element from those at the same place. Their inputs have one rank, and axes of size 1
// repeat; the functions here add missing axes in front, as NumPy does.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::ops {

/// The op for a function of numerics/function.h. `clamp` has {min, max}, and `leaky_relu` has {slope}.
const Op& op_for(Function function);
FunctionParameters parameters_of(const Node& node);

/// Whether the node casts floats to integers. The result of a comparison does not count.
bool is_truncation(const Node& node);

/// The reference's value of a function that has no parameters and at most two arguments.
float evaluate_float(Function function, float a, float b);
/// Whether the node is `Function::equal`, `less` or `less_equal`.
bool is_comparison(const Node& node);

/// An identity that reads its input as codes, and so makes the planner round that input.
extern const Op kBoundary;
/// {to}: the number of a DType.
extern const Op kCast;
/// (x, inverse scales, zero points): codes of the zero points' type.
extern const Op kQuantize;
/// (codes, scales, zero points).
extern const Op kDequantize;
/// Whether a clamp to `bounds` changes none of the codes of a `kQuantize`, because that saturates first.
bool saturates_within(const Node& quantize, FunctionParameters bounds);

/// A value, or a number that takes the type of the other arguments.
struct Argument {
  Argument(Node* value) : node(value) {}
  Argument(double value) : number(value) {}

  Node* node = nullptr;
  double number = 0;
};

Node* apply(Function function, const std::vector<Argument>& arguments, Attributes attributes = {});

inline Node* add(Argument a, Argument b) { return apply(Function::add, {a, b}); }
inline Node* sub(Argument a, Argument b) { return apply(Function::sub, {a, b}); }
inline Node* mul(Argument a, Argument b) { return apply(Function::mul, {a, b}); }
inline Node* div(Argument a, Argument b) { return apply(Function::div, {a, b}); }
inline Node* min(Argument a, Argument b) { return apply(Function::min, {a, b}); }
inline Node* max(Argument a, Argument b) { return apply(Function::max, {a, b}); }
inline Node* clamp(Node* x, float low, float high) {
  return apply(Function::clamp, {x}, {{"min", low}, {"max", high}});
}

/// `Function::equal`, `less` or `less_equal`, as booleans.
Node* compare(Function function, Argument a, Argument b);
/// `condition` is boolean. At least one of the others is a value.
Node* where(Node* condition, Argument if_true, Argument if_false);

Node* cast(Node* x, DType dtype);

/// The dimensions that values of one rank broadcast to.
std::vector<Dim> broadcast_dims(std::span<Node* const> values);

}  // namespace intaglio::ops
