#include "frontends/onnx/importers/normalization.h"

#include <cfloat>

#include "compiler/ops/ops.h"
#include "frontends/onnx/importer.h"
#include "frontends/onnx/importers/axes.h"
#include "frontends/onnx/importers/formulas.h"
#include "support/shape.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

float epsilon_of(const Call& call) { return call.real("epsilon", 1e-5F); }

Node* inverse_root(Node* variance, float epsilon) { return div(1.0, square_root(add(variance, epsilon))); }

/// The first input, which must have a batch axis and then a channel axis.
Node* batch_of(const Call& call) {
  Node* x = call.input(0);
  require(x->rank() >= 2, "its input has the shape ", x->shape(), ", which has no channel axis");
  return x;
}

/// A list of one value for each channel, shaped to broadcast against a channels-first `x`.
Node* per_channel(Node* values, const Node& x) { return with_trailing_axes(values, x.rank() - 1); }

Node* with_statistics(const Call& call, Node* mean, Node* variance) {
  Node* x = call.input(0);
  Node* factor = div(call.input(1), square_root(add(variance, epsilon_of(call))));
  Node* shift = sub(call.input(2), mul(mean, factor));
  return add(mul(x, per_channel(factor, *x)), per_channel(shift, *x));
}

Results batch_normalization(const Call& call) {
  if (call.opset() < 14 && call.wants_output(1))
    refuse("it is in training mode. Export the model in evaluation mode");
  if (!call.flag("training_mode")) return with_statistics(call, call.input(3), call.input(4));

  Node* x = batch_of(call);
  Shape axes = iota(x->rank());
  std::erase(axes, 1);
  const auto channel_means = [&](Node* values) { return reshape(mean_over(values, axes), {x->shape()[1]}); };
  Node* mean = channel_means(x);
  Node* variance = channel_means(square(sub(x, per_channel(mean, *x))));
  const auto updated = [momentum = call.real("momentum", 0.9F)](Node* running, Node* current) {
    return add(mul(running, momentum), mul(current, 1 - momentum));
  };
  return std::vector{with_statistics(call, mean, variance), updated(call.input(3), mean),
                     updated(call.input(4), variance)};
}

Results instance_normalization(const Call& call) {
  Node* x = batch_of(call);
  Node* standard = standardize(x, axes_from(*x, 2), epsilon_of(call)).values;
  return add(mul(standard, per_channel(call.input(1), *x)), per_channel(call.input(2), *x));
}

Results group_normalization(const Call& call) {
  Node* x = batch_of(call);
  const int64_t channels = x->shape()[1];
  const auto groups = call.get<int64_t>("num_groups");
  require(groups > 0 && channels % groups == 0, "its ", channels, " channels do not make ", groups,
          " groups");
  Shape group_of = iota(channels);
  for (int64_t& channel : group_of) channel /= channels / groups;

  // Only the channels' means are regrouped, so that the large tensor keeps its layout.
  const auto group_means = [&](Node* values) {
    Node* grouped = split_axis(mean_over(values, axes_from(*x, 2)), 1, {{groups}, {channels / groups}});
    return gather(squeeze(mean_over(grouped, {2}), 2), 1, group_of);
  };
  // Before opset 21 there is one scale and one bias for each group.
  const auto parameter = [&](size_t index) {
    Node* values = call.input(index);
    return per_channel(values->shape() == Shape{groups} ? gather(values, 0, group_of) : values, *x);
  };
  Node* centered = sub(x, group_means(x));
  Node* factor = mul(inverse_root(group_means(square(centered)), epsilon_of(call)), parameter(1));
  return add(mul(centered, factor), parameter(2));
}

Shape normalized_axes(const Call& call) {
  return axes_from(*call.input(0), call.axis(call.input(0)->rank(), -1));
}

Results layer_normalization(const Call& call) {
  const Normalized standard = standardize(call.input(0), normalized_axes(call), epsilon_of(call));
  Node* scaled = mul(standard.values, call.input(1));
  return std::vector{call.has_input(2) ? add(scaled, call.input(2)) : scaled, standard.mean,
                     standard.inverse_deviation};
}

Results rms_normalization(const Call& call) {
  const Normalized unit = divide_by_rms(call.input(0), normalized_axes(call), epsilon_of(call));
  return std::vector{mul(unit.values, call.input(1)), unit.inverse_deviation};
}

Results mean_variance_normalization(const Call& call) {
  Node* x = call.input(0);
  Shape axes = checked_axes(call.integers("axes", {0, 2, 3}), x->rank());
  if (axes.empty()) axes = iota(x->rank());
  Node* centered = sub(x, mean_over(x, axes));
  return div(centered, add(square_root(mean_over(square(centered), axes)), call.real("epsilon", 1e-9F)));
}

Results lp_normalization(const Call& call) {
  Node* x = call.input(0);
  const int64_t axis = call.axis(x->rank(), -1);
  const int64_t order = call.integer("p", 2);
  require(order == 1 || order == 2, "its p is ", order, ", but must be 1 or 2");
  // Dividing by the largest magnitude first keeps the sum from overflowing or underflowing.
  x = div(x, clamp(reduce(magnitude(x), axis, Reduction::max), FLT_MIN, FLT_MAX));
  Node* norm = order == 1 ? sum_over(magnitude(x), {axis}) : square_root(sum_over(square(x), {axis}));
  return div(x, max(norm, FLT_MIN));
}

Results local_response_normalization(const Call& call) {
  Node* x = batch_of(call);
  const auto size = call.get<int64_t>("size");
  require(size > 0, "its size is ", size, ", but must be positive");
  // The pool slides along the channels, as though they were its one spatial axis.
  const Window neighbours{
      .kernel = {size}, .strides = {1}, .dilations = {1}, .pads = {(size - 1) / 2, size / 2}};
  Node* sums = pool(merge_axes(square(x), 2, x->rank() - 2), Reduction::sum, neighbours);
  Node* means = mul(reshape_to(sums, x->type.dims()), call.real("alpha", 1e-4F) / static_cast<double>(size));
  return div(x, raised_to(add(means, call.real("bias", 1)), call.real("beta", 0.75F)));
}

Node* log_softmax(Node* x, int64_t axis) {
  Node* shifted = sub(x, reduce(x, axis, Reduction::max));
  return sub(shifted, log_of_exponentials(shifted, axis));
}

Node* hardmax(Node* x, int64_t axis) {
  if (x->size() == 0) return x;
  return cast(is_equal(top_indices(x, axis, 1, true), positions_along(*x, axis)), DType::f32);
}

template <Node* (*kNormalize)(Node*, int64_t axis)>
Results along_axis(const Call& call) {
  Node* x = call.input(0);
  const int64_t axis = call.axis(x->rank(), call.opset() < 13 ? 1 : -1);
  if (call.opset() >= 13) return kNormalize(x, axis);
  // Before opset 13 the operator normalizes over all the axes from `axis` on together.
  return reshape_to(kNormalize(merge_axes(x, axis, x->rank() - axis), axis), x->type.dims());
}

}  // namespace

Node* log_of_exponentials(Node* shifted, int64_t axis) {
  // The largest term is 1, and log1p adds it. Inside the sum it would round away the small terms, which are
  // the whole result for a nearly certain class.
  Node* is_largest = is_equal(shifted, 0.0);
  Node* ties = sub(sum_over(cast(is_largest, DType::f32), {axis}), 1.0);
  Node* others = sum_over(where(is_largest, 0.0, exponential(shifted)), {axis});
  return apply(Function::log1p, {add(others, ties)});
}

Normalized divide_by_rms(Node* x, const Shape& axes, float epsilon) {
  Node* inverse = inverse_root(mean_over(square(x), axes), epsilon);
  return {mul(x, inverse), nullptr, inverse};
}

Normalized standardize(Node* x, const Shape& axes, float epsilon) {
  Node* mean = mean_over(x, axes);
  Normalized result = divide_by_rms(sub(x, mean), axes, epsilon);
  result.mean = mean;
  return result;
}

std::vector<Importer> normalization_importers() {
  return {
      {"BatchNormalization", batch_normalization, Runs::in_float, "training mode only from opset 14"},
      {"GroupNormalization", group_normalization, Runs::in_float},
      {"Hardmax", along_axis<hardmax>, Runs::in_float},
      {"InstanceNormalization", instance_normalization, Runs::in_float},
      {"LRN", local_response_normalization, Runs::in_float},
      {"LayerNormalization", layer_normalization, Runs::in_float},
      {"LogSoftmax", along_axis<log_softmax>, Runs::in_float},
      {"LpNormalization", lp_normalization, Runs::in_float},
      {"MeanVarianceNormalization", mean_variance_normalization, Runs::in_float},
      {"RMSNormalization", rms_normalization, Runs::in_float},
      {"SimplifiedLayerNormalization", rms_normalization, Runs::in_float,
       "ONNX Runtime's name for RMSNormalization"},
      {"Softmax", along_axis<softmax>, Runs::in_float},
  };
}

}  // namespace intaglio::onnx
