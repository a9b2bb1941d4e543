#include "compiler/ops/matrix.h"

#include "compiler/ops/gradients/rules.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/ops.h"
#include "numerics/arithmetic.h"

namespace intaglio::ops {
namespace {

Type infer_matmul(const Node& node) {
  const Node& a = *node.input(0);
  const Node& b = *node.input(1);
  require_dtype(a, DType::f32);
  require_dtype(b, DType::f32);
  const int64_t rank = a.rank();
  require(rank >= 2 && b.rank() == rank && a.type.dim(rank - 1) == b.type.dim(rank - 2),
          "cannot multiply matrices of ", a.shape(), " and ", b.shape());
  std::vector<Dim> dims = a.type.with(rank - 1, b.type.dim(rank - 1)).dims();
  for (int64_t axis = 0; axis < rank - 2; ++axis) {
    if (dims[axis] == Dim{1}) dims[axis] = b.type.dim(axis);
    require(b.type.dim(axis) == dims[axis] || b.type.dim(axis) == Dim{1}, "the batches of ", a.shape(),
            " and ", b.shape(), " do not broadcast");
  }
  return Type::of(DType::f32, dims);
}

void evaluate_matmul(const Node& node, Arguments arguments, Tensor& result) {
  const int64_t rank = node.rank();
  const int64_t rows = result.shape()[rank - 2];
  const int64_t columns = result.shape()[rank - 1];
  const int64_t depth = arguments[0]->shape().back();
  Shape shape = result.shape();
  shape.back() = depth;
  const Tensor left = broadcast_to(*arguments[0], shape);
  shape[rank - 2] = depth;
  shape.back() = columns;
  const Tensor right = broadcast_to(*arguments[1], shape);

  const std::span a = left.values<float>();
  const std::span b = right.values<float>();
  const std::span y = result.values<float>();
  for (int64_t i = 0; i < result.size(); ++i) {
    const int64_t row = i / columns;
    for (int64_t k = 0; k < depth; ++k)
      y[i] = arithmetic::fma(a[row * depth + k], b[(row / rows * depth + k) * columns + i % columns], y[i]);
  }
}

bool is_constant_matrix(const Node& node) {
  return node.is_constant() && node.dtype() == DType::f32 &&
         split_at(node.shape(), node.rank() - 2).outer == 1;
}

/// x times the transpose of a constant matrix.
Node* linear(Node* x, Node* weights) {
  const Shape shape(weights->shape().end() - 2, weights->shape().end());
  return conv(conform(x, x->rank() - 1, {shape[1]}), reshape(weights, shape),
              filled(*x->graph, DType::f32, {shape[0]}, 0));
}

std::optional<Neutral> zeros_along_the_sum(const Node& node, size_t input) {
  return Neutral{0, node.rank() - 1 - static_cast<int64_t>(input)};
}

}  // namespace

const Op kMatMul{"matmul",    infer_matmul,        evaluate_matmul,          computes,
                 Axes::fixed, zeros_along_the_sum, autodiff::through_matmul, kOwnLowering};

Node* matmul(Node* a, Node* b) {
  require(a->rank() >= 2 && b->rank() >= 2, "cannot multiply matrices of ", a->shape(), " and ", b->shape());
  const int64_t rank = std::max(a->rank(), b->rank());
  std::array operands = {with_rank(a, rank), with_rank(b, rank)};
  auto& [left, right] = operands;
  require(
      !left->type.is_static() || !right->type.is_static() || left->shape().back() == right->shape()[rank - 2],
      "cannot multiply matrices of ", a->shape(), " and ", b->shape());
  if (is_constant_matrix(*right)) return linear(left, swap_last_axes(right));
  if (is_constant_matrix(*left)) return swap_last_axes(linear(swap_last_axes(right), left));

  for (int64_t axis = 0; axis < rank - 2; ++axis) conform_together(operands, axis);
  right = swap_last_axes(right);
  conform_together(operands, rank - 1);
  if (a->dtype() != DType::f32) {
    return squeeze(reduce(mul(unsqueeze(left, rank - 1), unsqueeze(right, rank - 2)), rank, Reduction::sum),
                   rank);
  }
  return a->graph->add(kMatMul, {left, swap_last_axes(right)});
}

int64_t multiply_adds(const Node& node) {
  if (is_attention(node)) {
    const int64_t rows = element_count(std::span(node.shape()).first(node.rank() - 1));
    return rows * node.input(1)->shape().back() * (node.input(0)->shape().back() + node.shape().back());
  }
  if (node.is(kRecurrence)) return node.input(0)->size() * node.input(1)->shape()[0];
  if (node.is(kMatMul)) return node.size() * node.input(0)->shape().back();
  if ((!node.is(kConv) && !node.is(kQuantizedConv)) || node.size() == 0) return 0;
  return node.size() * (node.input(1)->size() / node.shape().back());
}

}  // namespace intaglio::ops
