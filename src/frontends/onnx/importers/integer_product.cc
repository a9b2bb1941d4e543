#include "frontends/onnx/importers/integer_product.h"

#include <cmath>

#include "compiler/ops/ops.h"
#include "frontends/onnx/importers/codes.h"
#include "frontends/onnx/importers/float_twin.h"
#include "support/shape.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

/// Which axes of its two operands a product sums over.
struct Summation {
  int64_t x_axis;
  int64_t weight_axis;
  int64_t groups = 1;
  /// The number of kernel positions. Each entry of the summed axes adds that many products to a sum.
  int64_t taps = 1;
};

Node* less_zero_points(Node* integers, Node* zero_points) {
  require(integers->dtype() == DType::u8 || integers->dtype() == DType::i8, "it multiplies ",
          integers->dtype(), ", not uint8 or int8");
  return dequantize(integers, {filled(*integers->graph, DType::f32, zero_points->shape(), 1), zero_points});
}

/// The most entries of the summed axis whose sum of products is always exact in float32.
int64_t exact_depth(const Node& weights, int64_t taps) {
  float largest = UINT8_MAX;
  if (weights.is_constant()) {
    largest = 1;
    for (const float weight : weights.value->values<float>()) largest = std::max(largest, std::fabs(weight));
  }
  const int64_t depth = (1 << 24) / (UINT8_MAX * static_cast<int64_t>(largest) * std::max<int64_t>(taps, 1));
  if (depth == 0)
    refuse("its kernel of ", taps, " taps is too large for exact sums. Use Conv or QLinearConv");
  return depth;
}

/// Multiplies in float32, in chunks short enough to be exact, and adds the chunks in int32.
Node* sum_of_parts(const FloatTwin& product, Node* x, Node* weights, const Summation& sum) {
  const int64_t depth = weights->shape()[sum.weight_axis];
  const int64_t most = exact_depth(*weights, sum.taps);
  if (depth <= most) return cast(product({x, weights}), DType::i32);

  require(x->shape()[sum.x_axis] == depth * sum.groups, "its inputs of shapes ", x->shape(), " and ",
          weights->shape(), " do not fit together");
  Node* total = nullptr;
  for (int64_t first = 0; first < depth; first += most) {
    const int64_t count = std::min(most, depth - first);
    Shape entries = iota(sum.groups * count);
    for (int64_t& entry : entries) entry = entry / count * depth + first + entry % count;
    Node* part = product({gather(x, sum.x_axis, entries), slice(weights, sum.weight_axis, first, count)});
    total = total == nullptr ? cast(part, DType::i32) : add(total, cast(part, DType::i32));
  }
  return total;
}

}  // namespace

Results conv_integer(const Call& call) {
  const Shape& shape = call.constant(1, "weights").shape();
  if (call.has_input(3)) static_cast<void>(call.constant(3, "weights' zero points"));
  Node* x = call.input(0);
  Node* w = call.input(1);
  require(w->rank() >= 3 && x->rank() == w->rank() && call.integer("group", 1) > 0, "its input of shape ",
          x->shape(), " does not fit its weights of shape ", shape, " and its groups");
  return sum_of_parts(FloatTwin(call, "Conv"),
                      less_zero_points(x, zero_points_along(call, 2, *x, 1, x->dtype())),
                      less_zero_points(w, zero_points_along(call, 3, *w, 0, w->dtype())),
                      {.x_axis = 1,
                       .weight_axis = 1,
                       .groups = call.integer("group", 1),
                       .taps = element_count(std::span(shape).subspan(2))});
}

Results matmul_integer(const Call& call) {
  Node* a = call.input(0);
  Node* b = call.input(1);
  require(a->rank() > 0 && b->rank() > 0, "it multiplies a scalar");
  const FloatTwin product(call, "MatMul");
  const Summation sum{.x_axis = a->rank() - 1, .weight_axis = std::max<int64_t>(b->rank() - 2, 0)};
  Node* zero_points = zero_points_along(call, 2, *a, -2, a->dtype());
  Node* weights = less_zero_points(b, zero_points_along(call, 3, *b, -1, b->dtype()));
  if (zero_points->is_constant() || !weights->is_constant() || b->rank() != 2)
    return sum_of_parts(product, less_zero_points(a, zero_points), weights, sum);

  // An integer kernel needs constant zero points, but dynamic quantization computes them in each run. So the
  // product ignores them, and zero_points * column_sums is subtracted afterwards.
  Node* unshifted = less_zero_points(a, filled(call.graph(), a->dtype(), Shape(a->rank(), 1), 0));
  Node* column_sums = squeeze(reduce(cast(weights, DType::i32), 0, Reduction::sum), 0);
  return sub(sum_of_parts(product, unshifted, weights, sum), mul(cast(zero_points, DType::i32), column_sums));
}

}  // namespace intaglio::onnx
