// `reshape_to` and `expand_to`, from the primitives for bounded dimensions.
#include "compiler/ops/ops.h"
#include "support/shape.h"

namespace intaglio::ops {
namespace {

/// A reshape that moves no element, or null if there is none. x and the target must have the same bounded
/// dimensions in the same places, or one each that starts at the same place.
Node* reshape_in_place(Node* x, const Type& target) {
  const Shape from = x->type.bounded_axes();
  const Shape to = target.bounded_axes();
  if (from.size() != to.size()) return nullptr;
  Shape shape = target.shape();
  for (size_t i = 0; i < from.size(); ++i) shape[to[i]] = x->shape()[from[i]];
  int64_t other_lengths = 0;
  for (size_t i = 0; i < from.size(); ++i) {
    if (split_at(x->shape(), from[i]).outer != split_at(shape, to[i]).outer) return nullptr;
    other_lengths += x->type.dim(from[i]).length != target.dim(to[i]).length ? 1 : 0;
  }
  // The number of elements determines one unknown length, but not two.
  if (other_lengths > 1) return nullptr;

  Node* result = nullptr;
  if (element_count(shape) == x->size()) {
    const bool has_unit_capacity = std::ranges::any_of(to, [&](int64_t axis) { return shape[axis] == 1; });
    result = has_unit_capacity ? x->graph->add(kReshape, {x}, {{"shape", shape}, {"kept", to}})
                               : reshape(x, shape);
  } else if (from.size() == 1) {
    const AxisSplit before = split_at(x->shape(), from[0]);
    const int64_t inner = split_at(shape, to[0]).inner;
    if (inner == 0 || before.size * before.inner % inner != 0) return nullptr;
    shape[to[0]] = before.size * before.inner / inner;
    Node* length =
        div(mul(length_of(x, from[0]), static_cast<double>(before.inner)), static_cast<double>(inner));
    if (before.inner % inner != 0) {
      // A length that leaves a remainder must fail, and not lose its last elements.
      Node* whole = div(mul(length, static_cast<double>(inner)), static_cast<double>(before.inner));
      x = conform(x, from[0], {before.size, whole});
    }
    result = x->graph->add(kRegroup, {x, length}, {{"shape", shape}, {"axis", to[0]}});
  }
  if (result == nullptr || result->type.bounded_axes() != to) return nullptr;
  for (const int64_t axis : to) result = conform(result, axis, target.dim(axis));
  return result;
}

Node* reshape_freely(Node* x, const Type& target) {
  Node* result = has_sizes(x->type) || has_sizes(target) ? reshape_sizes(x, target) : nullptr;
  return result != nullptr ? result : reshape_in_place(x, target);
}

/// The valid elements as one list, without the padding after each length.
Node* flatten(Node* x) {
  Graph& graph = *x->graph;
  const Dim total = merged_dim(graph, x->type.dims());
  if (Node* flat = reshape_freely(x, Type::of(x->dtype(), {total}))) return flat;
  const Shape strides = dense_strides(x->shape());
  Node* rest = counting(graph, total);
  Node* places = mul(rest, 0.0);
  for (int64_t axis = x->rank() - 1; axis >= 0; --axis) {
    places = add(places,
                 mul(apply(Function::fmod, {rest, length_of(x, axis)}), static_cast<double>(strides[axis])));
    rest = div(rest, length_of(x, axis));
  }
  return gather(reshape(unlimit(x), {x->size()}), 0, places);
}

Node* unflatten(Node* flat, const Type& target) {
  Graph& graph = *flat->graph;
  flat = conform(flat, 0, merged_dim(graph, target.dims()));
  if (Node* result = reshape_freely(flat, target)) return result;
  Node* places = filled(graph, DType::i64, {}, 0);
  for (const Dim& dim : target.dims()) {
    places = add(mul(unsqueeze(places, places->rank()), length_of(graph, dim)), counting(graph, dim));
  }
  return gather_elements(with_rank(flat, target.rank()), target.rank() - 1, places);
}

}  // namespace

Node* reshape_to(Node* x, const std::vector<Dim>& dims) {
  const Type target = Type::of(x->dtype(), dims);
  if (x->type.is_static() && target.is_static()) return reshape(x, target.shape());
  Node* result = reshape_freely(x, target);
  return result != nullptr ? result : unflatten(flatten(x), target);
}

Node* expand_to(Node* x, const std::vector<Dim>& dims) {
  x = with_rank(x, std::ssize(dims));
  require(x->rank() == std::ssize(dims), "cannot expand ", x->shape(), " to fewer axes");
  const Type before = x->type;
  Shape shape = x->shape();
  for (int64_t axis = 0; axis < x->rank(); ++axis) {
    if (before.dim(axis) == Dim{1}) shape[axis] = dims[axis].size;
  }
  x = expand(x, shape);
  for (int64_t axis = 0; axis < x->rank(); ++axis)
    x = (before.dim(axis) == Dim{1} ? limit : conform)(x, axis, dims[axis]);
  return x;
}

}  // namespace intaglio::ops
