#include <cfloat>
#include <cmath>

#include "compiler/ops/ops.h"
#include "frontends/onnx/importer.h"
#include "frontends/onnx/importers/axes.h"
#include "frontends/onnx/importers/formulas.h"
#include "support/convert.h"
#include "support/shape.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

using Reducer = Node* (*)(Node*, const Shape& axes);

template <Reduction kReduction>
Node* combine(Node* x, const Shape& axes) {
  return reduce_over(x, axes, kReduction);
}

Node* sum_of_magnitudes(Node* x, const Shape& axes) { return sum_over(magnitude(x), axes); }
Node* sum_of_squares(Node* x, const Shape& axes) { return sum_over(square(x), axes); }
Node* euclidean_norm(Node* x, const Shape& axes) { return square_root(sum_of_squares(x, axes)); }
Node* log_sum(Node* x, const Shape& axes) { return logarithm(sum_over(x, axes)); }

Node* log_sum_exp(Node* x, const Shape& axes) {
  // An infinite shift would turn an infinite result into NaN.
  Node* shift = clamp(reduce_over(x, axes, Reduction::max), -FLT_MAX, FLT_MAX);
  return add(log_sum(exponential(sub(x, shift)), axes), shift);
}

template <Reducer kReducer>
Node* through_float(Node* x, const Shape& axes) {
  return cast(kReducer(cast(x, DType::f32), axes), x->dtype());
}

template <Reducer kReducer>
Results over_axes(const Call& call) {
  Node* x = call.input(0);
  Shape axes = checked_axes(call.list("axes", 1).value_or(Shape{}), x->rank());
  if (axes.empty() && !call.flag("noop_with_empty_axes")) axes = iota(x->rank());
  x = kReducer(x, axes);
  for (auto axis = axes.rbegin(); axis != axes.rend() && !call.flag("keepdims", true); ++axis)
    x = squeeze(x, *axis);
  return x;
}

template <Reducer kReducer>
Results over_space(const Call& call) {
  return kReducer(call.input(0), axes_from(*call.input(0), 2));
}

Results global_lp_pool(const Call& call) {
  Node* x = call.input(0);
  const auto order = static_cast<double>(call.integer("p", 2));
  require(order > 0, "its p is ", order, ", but must be positive");
  return raised_to(sum_over(raised_to(magnitude(x), order), axes_from(*x, 2)), 1 / order);
}

/// Moves the entries `distance` places towards the end, and puts `fill` in front.
Node* delayed(Node* x, int64_t axis, double distance, double fill) {
  Node* moved = gather(x, axis, max(sub(counting(*x->graph, x->type.dim(axis)), distance), 0.0));
  return where(is_less(positions_along(*x, axis), distance), fill, moved);
}

template <Reduction kReduction>
Results cumulative(const Call& call) {
  Node* x = call.input(0);
  const Shape axes = to_vector<int64_t>(call.constant(1, "axis"));
  require(axes.size() == 1, "it names ", axes.size(), " axes instead of one");
  const int64_t axis = checked_axis(axes[0], x->rank());
  if (call.flag("reverse")) x = reversed(x, axis);
  x = scan(x, axis, kReduction);
  if (call.flag("exclusive")) x = delayed(x, axis, 1, kReduction == Reduction::sum ? 0 : 1);
  return call.flag("reverse") ? reversed(x, axis) : x;
}

Node* log_add_exp(Node* a, Node* b) {
  // The difference of two equal infinities would be NaN.
  Node* gap = where(is_equal(a, b), 0.0, magnitude(sub(a, b)));
  return add(max(a, b), apply(Function::log1p, {exponential(negated(gap))}));
}

/// No single shift keeps every prefix in range, so this is a doubling scan with `log_add_exp`.
Results log_cumulative_sum_exp(const Call& call) {
  Node* x = call.input(0);
  const int64_t axis = call.axis(x->rank(), 0);
  for (int64_t run = 1; run < x->shape()[axis]; run *= 2)
    x = log_add_exp(x, delayed(x, axis, static_cast<double>(run), -INFINITY));
  return x;
}

}  // namespace

std::vector<Importer> reduction_importers() {
  constexpr std::string_view kAxes = "constant axes";
  constexpr std::string_view kThroughFloat = "constant axes; integers pass through float32";
  return {
      {"CumProd", cumulative<Reduction::product>, Runs::in_float, "a constant axis"},
      {"CumSum", cumulative<Reduction::sum>, Runs::in_float, "a constant axis"},
      {"GlobalAveragePool", over_space<mean_over>, Runs::in_float},
      {"GlobalLpPool", global_lp_pool, Runs::in_float},
      {"GlobalMaxPool", over_space<combine<Reduction::max>>, Runs::in_float},
      {"LogCumSumExp", log_cumulative_sum_exp, Runs::in_float},
      {"ReduceL1", over_axes<sum_of_magnitudes>, Runs::in_float, kAxes},
      {"ReduceL2", over_axes<through_float<euclidean_norm>>, Runs::in_float, kThroughFloat},
      {"ReduceLogSum", over_axes<through_float<log_sum>>, Runs::in_float, kThroughFloat},
      {"ReduceLogSumExp", over_axes<through_float<log_sum_exp>>, Runs::in_float, kThroughFloat},
      {"ReduceMax", over_axes<combine<Reduction::max>>, Runs::in_float, kAxes},
      {"ReduceMean", over_axes<mean_over>, Runs::in_float, kAxes},
      {"ReduceMin", over_axes<combine<Reduction::min>>, Runs::in_float, kAxes},
      {"ReduceProd", over_axes<combine<Reduction::product>>, Runs::in_float, kAxes},
      {"ReduceSum", over_axes<sum_over>, Runs::in_float, kAxes},
      {"ReduceSumSquare", over_axes<sum_of_squares>, Runs::in_float, kAxes},
  };
}

}  // namespace intaglio::onnx
