#include "compiler/ops/scalars.h"

#include <cmath>

#include "compiler/ops/indexing.h"
#include "compiler/ops/ops.h"
#include "support/dtype.h"

namespace intaglio::ops {
namespace {

Node* settled(Node* scalar) {
  const Bounds bounds = bounds_of(scalar);
  if (scalar->is_constant()) return scalar;
  if (const std::optional size = scalar->dtype() == DType::i64 ? as_size(scalar) : std::nullopt)
    return length_of(*scalar->graph, *size);
  if (bounds.low == bounds.high && std::fabs(bounds.low) < 0x1p53)
    return filled(*scalar->graph, scalar->dtype(), {}, bounds.low);
  if (!scalar->is(Function::select) || !scalar->input(0)->is_constant()) return scalar;
  return scalar->input(scalar->input(0)->uniform_value() != 0 ? 1 : 2);
}

/// A constant of the same shape that holds 0, 1, 2... Folding an op over it shows where each element goes.
Node* numbered(const Node& node) { return reshape(list(*node.graph, iota(node.size())), node.shape()); }

int64_t element_of(const Node* constant, int64_t index) { return constant->value->values<int64_t>()[index]; }

Node* trace(Node* node, int64_t index, int& budget) {
  const bool is_pointwise = node->op->function || node->is(kCast);
  const auto as_it_is = [&] { return reshape(slice(reshape(node, {node->size()}), 0, index, 1), {}); };
  if (node->is(kSize)) return node;
  if (node->inputs.empty() || !is_short_list(*node) ||
      !std::ranges::all_of(node->inputs, [](Node* in) { return is_short_list(*in); }) || --budget < 0) {
    return as_it_is();
  }
  if (is_pointwise && node->rank() == 0) return settled(node);
  if (is_pointwise) {
    std::vector<Node*> inputs = node->inputs;
    for (Node*& input : inputs)
      input = trace(input, element_of(expand(numbered(*input), node->shape()), index), budget);
    return settled(node->graph->add(*node->op, inputs, node->attributes));
  }

  Node* first = node->input(0);
  if (node->is(kReshape)) return trace(first, index, budget);
  if (node->is(kExpand) || node->is(kSlice) || node->is(kTranspose) ||
      (node->is(kGather) && node->input(1)->is_constant())) {
    std::vector<Node*> inputs = node->inputs;
    inputs[0] = numbered(*first);
    return trace(first, element_of(node->graph->add(*node->op, inputs, node->attributes), index), budget);
  }
  if (node->is(kReduce) && is_integer(node->dtype()) && node->size() == 1) {
    const Function function = combiner_of(*node);
    Node* result = trace(first, 0, budget);
    for (int64_t i = 1; i < first->size(); ++i) result = apply(function, {result, trace(first, i, budget)});
    return result;
  }
  if (!node->is(kConcat) || split_at(node->shape(), node->axis()).outer > 1) return as_it_is();
  auto part = node->inputs.begin();
  for (; index >= (*part)->size(); ++part) index -= (*part)->size();
  return trace(*part, index, budget);
}

constexpr int kBudget = 256;

}  // namespace

bool is_short_list(const Node& node) {
  // PyTorch passes pads, two for each axis, through a matrix.
  const bool is_short =
      is_float(node.dtype()) ? node.rank() <= 1 && node.size() <= kMaxRank : node.size() <= 2 * kMaxRank;
  return is_short && node.type.is_static() && node.size() > 0;
}

Node* scalar_at(Node* tensor, int64_t index) {
  int budget = kBudget;
  return trace(tensor, index, budget);
}

Node* list_of(const std::vector<Node*>& scalars) {
  std::vector<Node*> parts = scalars;
  for (Node*& part : parts) part = reshape(part, {1});
  return concat(parts, 0);
}

Node* traced(Node* tensor) {
  std::vector<Node*> scalars(tensor->size());
  for (int64_t index = 0; index < tensor->size(); ++index) scalars[index] = scalar_at(tensor, index);
  return reshape(list_of(scalars), tensor->shape());
}

}  // namespace intaglio::ops
