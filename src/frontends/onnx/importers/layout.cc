#include <cmath>
#include <set>

#include "compiler/ops/ops.h"
#include "frontends/onnx/importer.h"
#include "frontends/onnx/importers/axes.h"
#include "frontends/onnx/importers/sizes.h"
#include "support/shape.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

Results identity(const Call& call) { return std::vector{call.value(0)}; }

Results dropout(const Call& call) {
  if (call.has_input(2) && call.input(2)->uniform_value() != 0)
    refuse("it is in training mode. Export the model in evaluation mode");
  Node* x = call.input(0);
  return std::vector{
      x, call.wants_output(1)
             ? expand_to(filled(call.graph(), call.opset() < 10 ? x->dtype() : DType::boolean, {}, 1),
                         x->type.dims())
             : nullptr};
}

/// The number of elements in some dimensions, as a number times lengths that are no products themselves.
struct Factors {
  double number = 1;
  std::multiset<const Node*> lengths;

  Factors(Graph& graph, const std::vector<Dim>& dims) {
    for (const Dim& dim : dims) multiply(*length_of(graph, dim));
  }

  void multiply(const Node& length) {
    constexpr size_t kMostLengths = 2 * kMaxRank;
    if (const std::optional value = length.uniform_value()) {
      number *= *value;
    } else if (length.is(Function::mul) && lengths.size() < kMostLengths) {
      for (const Node* factor : length.inputs) multiply(*factor);
    } else {
      lengths.insert(&length);
    }
  }
};

/// The dimension that a -1 in a Reshape stands for, when the other dimensions are `given`.
Dim remaining_dim(const Node& x, const std::vector<Dim>& given) {
  if (has_sizes(x.type) && is_foreseen(x.type) &&
      std::ranges::all_of(given, [](Dim dim) { return is_foreseen(dim); }))
    return merged_dim(*x.graph, x.type.dims()) / merged_dim(*x.graph, given);
  // Axes that were merged may be split again, as around the linear layer of a CRNN.
  if (const Factors all(*x.graph, x.type.dims()), known(*x.graph, given);
      !all.lengths.empty() && all.lengths == known.lengths) {
    const double rest = all.number / known.number;
    if (rest >= 1 && rest <= INT32_MAX && rest == std::floor(rest)) return {static_cast<int64_t>(rest)};
  }
  std::vector<Dim> bounded;
  int64_t size = 1;
  for (const Dim& dim : x.type.dims()) {
    if (dim.length == nullptr) size *= dim.size;
    if (dim.length != nullptr) bounded.push_back(dim);
  }
  std::vector<Dim> divisors;
  for (const Dim& dim : given) {
    // Two lengths of one capacity are taken to be the same; the reshape checks that in each run.
    auto same = std::ranges::find(bounded, dim);
    if (same == bounded.end()) same = std::ranges::find(bounded, dim.size, &Dim::size);
    if (dim.length != nullptr && same != bounded.end()) {
      bounded.erase(same);
    } else if (dim.length == nullptr && dim.size > 0 && size % dim.size == 0) {
      size /= dim.size;
    } else {
      divisors.push_back(dim);
    }
  }
  bounded.push_back({size});
  const Dim whole = merged_dim(*x.graph, bounded);
  if (divisors.empty()) return whole;
  require(!x.type.is_static() || !Type::of(x.dtype(), given).is_static(), "cannot reshape ", x.shape(),
          " to ", Type::of(x.dtype(), given).shape(),
          " times anything. Check the shape of the model's input");
  return bounded_dim(div(length_of(*x.graph, whole), length_of(*x.graph, merged_dim(*x.graph, divisors))),
                     whole.size);
}

Results reshape_as_given(const Call& call) {
  Node* x = call.input(0);
  std::vector<Dim> dims = dims_of(call, 1);
  for (int64_t axis = 0; axis < std::ssize(dims) && !call.flag("allowzero"); ++axis) {
    if (dims[axis] == Dim{0}) dims[axis] = x->type.dim(checked_axis(axis, x->rank()));
  }
  if (const auto open = std::ranges::find(dims, Dim{-1}); open != dims.end()) {
    *open = {1};
    *open = remaining_dim(*x, dims);
  }
  return reshape_to(x, dims);
}

Results flatten_to_matrix(const Call& call) {
  Node* x = call.input(0);
  const int64_t axis = call.integer("axis", 1) == x->rank() ? x->rank() : call.axis(x->rank(), 1);
  return merge_axes(merge_axes(x, axis, x->rank() - axis), 0, axis);
}

Results squeeze_axes(const Call& call) {
  Node* x = call.input(0);
  Shape axes = checked_axes(call.list("axes", 1).value_or(Shape{}), x->rank());
  if (axes.empty()) {
    axes = iota(x->rank());
    std::erase_if(axes, [&](int64_t axis) { return x->type.dim(axis) != Dim{1}; });
  }
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis)
    x = squeeze(x->type.dim(*axis).length == nullptr ? x : conform(x, *axis, {1}), *axis);
  return x;
}

Results unsqueeze_axes(const Call& call) {
  Node* x = call.input(0);
  const Shape axes = call.list("axes", 1).value_or(Shape{});
  for (const int64_t axis : checked_axes(axes, x->rank() + std::ssize(axes))) x = unsqueeze(x, axis);
  return x;
}

Results transpose_axes(const Call& call) {
  Shape reversed = iota(call.input(0)->rank());
  std::ranges::reverse(reversed);
  return transpose(call.input(0), call.integers("perm", reversed));
}

Results expand_as_given(const Call& call) {
  std::vector<Dim> dims = dims_of(call, 1);
  Node* x = with_rank(call.input(0), std::ssize(dims));
  dims.insert(dims.begin(), x->rank() - std::ssize(dims), Dim{1});
  for (int64_t axis = 0; axis < x->rank(); ++axis) {
    if (dims[axis] == Dim{1}) dims[axis] = x->type.dim(axis);
  }
  return expand_to(x, dims);
}

}  // namespace

std::vector<Importer> layout_importers() {
  return {
      {"Dropout", dropout, Runs::on_codes, "evaluation mode"}, {"Expand", expand_as_given, Runs::on_codes},
      {"Flatten", flatten_to_matrix, Runs::on_codes},          {"Identity", identity, Runs::on_codes},
      {"Reshape", reshape_as_given, Runs::on_codes},           {"Squeeze", squeeze_axes, Runs::on_codes},
      {"Transpose", transpose_axes, Runs::on_codes},           {"Unsqueeze", unsqueeze_axes, Runs::on_codes},
  };
}

}  // namespace intaglio::onnx
