#include "compiler/ops/layout.h"

#include "compiler/ops/bounded.h"
#include "compiler/ops/gradients/rules.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/sized_layout.h"
#include "compiler/ops/sizes.h"

namespace intaglio::ops {
namespace {

/// The axis of `shape` that is axis `axis` of `original`, neither split nor merged.
std::optional<int64_t> surviving_axis(const Shape& original, int64_t axis, const Shape& shape) {
  const AxisSplit wanted = split_at(original, axis);
  for (int64_t candidate = 0; candidate < std::ssize(shape); ++candidate) {
    if (shape[candidate] == wanted.size && split_at(shape, candidate).outer == wanted.outer) return candidate;
  }
  return std::nullopt;
}

/// A bounded axis of capacity 1 looks like any other axis of size 1, so sizes cannot tell where it goes.
bool is_ambiguous(const Type& type) {
  return std::ranges::any_of(type.bounded_axes(), [&](int64_t axis) { return type.shape()[axis] <= 1; });
}

/// `kept` says where each bounded axis of x goes.
Type with_kept_axes(const Node& x, const Shape& shape, const Shape& kept) {
  const Shape bounded = x.type.bounded_axes();
  require(kept.size() == bounded.size(), "a reshape loses a bounded axis of ", x.shape());
  Type type(x.dtype(), shape);
  for (size_t i = 0; i < kept.size(); ++i) {
    require(kept[i] >= 0 && kept[i] < std::ssize(shape) && shape[kept[i]] == x.shape()[bounded[i]],
            "a reshape to ", shape, " changes a bounded axis of ", x.shape());
    type = type.with(kept[i], x.type.dim(bounded[i]));
  }
  return type;
}

/// Reshapes to `dims`, which differ from those of x only by axes of size 1.
Node* with_unit_axes(Node* x, const std::vector<Dim>& dims) {
  const Type type = Type::of(x->dtype(), dims);
  if (!is_ambiguous(type)) return reshape(x, type.shape());
  return x->graph->add(kReshape, {x}, {{"shape", type.shape()}, {"kept", type.bounded_axes()}});
}

Type infer_reshape(const Node& node) {
  const Node& x = *node.input(0);
  const Shape& shape = node.integers("shape");
  require(element_count(shape) == x.size(), "cannot reshape ", x.shape(), " to ", shape);
  if (node.attributes.contains("kept")) return with_kept_axes(x, shape, node.integers("kept"));
  if (const std::optional merged = has_sizes(x.type) ? merged_type(x.type, shape) : std::nullopt)
    return *merged;
  Type type(x.dtype(), shape);
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (x.type.dim(axis).length == nullptr) continue;
    const std::optional target = surviving_axis(x.shape(), axis, shape);
    if (!target) require_static(x, axis, text("a reshape to ", shape));
    type = type.with(*target, x.type.dim(axis));
  }
  return type;
}

void evaluate_reshape(const Node& /*node*/, Arguments arguments, Tensor& result) {
  std::ranges::copy(arguments[0]->bytes(), result.bytes().begin());
}

Type infer_transpose(const Node& node) {
  const Node& x = *node.input(0);
  const Shape& order = node.integers("order");
  require(std::ranges::is_permutation(order, iota(x.rank())), "[", join(order, ", "),
          "] is not an order of the axes of ", x.shape());
  return Type::of(x.dtype(), permuted(x.type.dims(), order));
}

void evaluate_transpose(const Node& node, Arguments arguments, Tensor& result) {
  read_strided(*arguments[0], 0, permuted(dense_strides(arguments[0]->shape()), node.integers("order")),
               result);
}

Type infer_slice(const Node& node) {
  const Node& x = *node.input(0);
  const int64_t size = x.shape()[node.axis()];
  const int64_t start = node.integer("start");
  const int64_t count = node.integer("count");
  const int64_t step = node.integer("step");
  require_static(x, node.axis(), "a slice");
  require(start >= 0 && start <= size && step > 0 && step <= size + 1 && count >= 0 &&
              count <= ceil_div(size - start, step),
          "a slice reaches outside axis ", node.axis(), " of ", x.shape());
  return x.type.with(node.axis(), {count});
}

void evaluate_slice(const Node& node, Arguments arguments, Tensor& result) {
  Shape strides = dense_strides(arguments[0]->shape());
  const int64_t offset = node.integer("start") * strides[node.axis()];
  strides[node.axis()] *= node.integer("step");
  read_strided(*arguments[0], offset, strides, result);
}

Type infer_expand(const Node& node) {
  const Node& x = *node.input(0);
  const Shape& shape = node.integers("shape");
  require(std::ssize(shape) == x.rank(), "cannot expand ", x.shape(), " to ", shape);
  Type type = x.type;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (shape[axis] == x.shape()[axis]) continue;
    require(x.type.dim(axis) == Dim{1}, "cannot expand ", x.shape(), " to ", shape);
    type = type.with(axis, {shape[axis]});
  }
  return type;
}

void evaluate_expand(const Node& /*node*/, Arguments arguments, Tensor& result) {
  result = broadcast_to(*arguments[0], result.shape());
}

}  // namespace

const Op kReshape{"reshape",   infer_reshape, evaluate_reshape,          moves_first_input,
                  Axes::fixed, kOwnPadding,   autodiff::through_reshape, kOwnLowering};
const Op kTranspose{"transpose", infer_transpose, evaluate_transpose,          moves_first_input,
                    Axes::fixed, ignores_padding, autodiff::through_transpose, kOwnLowering};
// `GradientSum` takes the gradients of all slices of a value together.
const Op kSlice{"slice",         infer_slice,     evaluate_slice,     moves_first_input,
                Axes::along_one, ignores_padding, kEstimatedGradient, kOwnLowering};
const Op kExpand{"expand",        infer_expand,    evaluate_expand,          moves_first_input,
                 Axes::along_one, ignores_padding, autodiff::through_expand, kOwnLowering};

Node* reshape(Node* x, const Shape& shape) {
  if (x->is(kReshape) && !is_ambiguous(x->type) && (!has_sizes(x->type) || merged_type(x->type, shape)))
    x = x->input(0);
  return x->shape() == shape ? x : x->graph->add(kReshape, {x}, {{"shape", shape}});
}

Node* transpose(Node* x, const Shape& order) {
  if (order == iota(x->rank())) return x;
  if (x->is(kTranspose) && std::ranges::is_permutation(order, iota(x->rank()))) {
    return transpose(x->input(0), permuted(x->integers("order"), order));
  }
  return x->graph->add(kTranspose, {x}, {{"order", order}});
}

Node* slice(Node* x, int64_t axis, int64_t start, int64_t count, int64_t step) {
  if (count <= 1) step = 1;
  if (count == 0) start = 0;
  if (start == 0 && step == 1 && x->type.dim(axis) == Dim{count}) return x;
  return x->graph->add(kSlice, {x}, {{"axis", axis}, {"start", start}, {"count", count}, {"step", step}});
}

Node* expand(Node* x, const Shape& shape) {
  x = with_rank(x, std::ssize(shape));
  return x->shape() == shape ? x : x->graph->add(kExpand, {x}, {{"shape", shape}});
}

Node* move_axis(Node* x, int64_t from, int64_t to) {
  for (const int64_t axis : {from, to}) x->type.require_axis(axis);
  return transpose(x, order_moving(x->rank(), from, to));
}

Node* swap_last_axes(Node* x) { return move_axis(x, x->rank() - 1, x->rank() - 2); }

Node* unsqueeze(Node* x, int64_t axis) {
  if (axis != 0) x->type.require_axis(axis - 1);
  std::vector<Dim> dims = x->type.dims();
  dims.insert(dims.begin() + axis, Dim{1});
  return with_unit_axes(x, dims);
}

Node* squeeze(Node* x, int64_t axis) {
  std::vector<Dim> dims = x->type.dims();
  if (x->type.dim(axis).length != nullptr) x = conform(x, axis, {1});
  require(x->shape()[axis] == 1, "cannot remove axis ", axis, " of ", x->shape(), ", whose size is not 1");
  dims.erase(dims.begin() + axis);
  return with_unit_axes(x, dims);
}

Node* with_rank(Node* x, int64_t rank) {
  if (rank <= x->rank()) return x;
  std::vector<Dim> dims = x->type.dims();
  dims.insert(dims.begin(), rank - x->rank(), Dim{1});
  return with_unit_axes(x, dims);
}

bool moves_nothing(const Shape& shape, const Shape& order) {
  Shape moved = order;
  std::erase_if(moved, [&](int64_t axis) { return shape[axis] == 1; });
  return std::ranges::is_sorted(moved);
}

}  // namespace intaglio::ops
