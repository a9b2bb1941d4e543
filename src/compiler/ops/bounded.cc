#include "compiler/ops/bounded.h"

#include "compiler/ops/gradients/rules.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/ops.h"
#include "compiler/ops/scalars.h"
#include "support/limits.h"

namespace intaglio::ops {
namespace {

Node* checked_length(Node* length) {
  require(length->type == Type(DType::i64, {}), "a length must be an int64 scalar");
  return length;
}

/// For `kLimit` and `kConform`.
Type infer_shortened(const Node& node) {
  const Node& x = *node.input(0);
  const int64_t size = x.shape()[node.axis()];
  const int64_t capacity = node.attributes.contains("capacity") ? node.integer("capacity") : size;
  require(capacity >= 0 && capacity <= size, "axis ", node.axis(), " of ", x.shape(), " cannot hold ",
          capacity, " entries");
  const bool is_static = node.is(kConform) && node.inputs.size() == 1;
  return x.type.with(node.axis(), {capacity, is_static ? nullptr : checked_length(node.input(1))});
}

void evaluate_shortened(const Node& node, Arguments arguments, Tensor& result) {
  const int64_t length = arguments[0]->shape()[node.axis()];
  const int64_t wanted = result.shape()[node.axis()];
  if (node.is(kConform) ? length != wanted : length < wanted) {
    fail(ErrorKind::invalid_argument, "two lengths that must be equal are ", length, " and ", wanted);
  }
  read_strided(*arguments[0], 0, dense_strides(arguments[0]->shape()), result);
}

Type infer_unlimit(const Node& node) {
  return node.input(0)->type.with(node.axis(), {node.input(0)->shape()[node.axis()]});
}

void evaluate_unlimit(const Node& node, Arguments arguments, Tensor& result) {
  const auto [outer, length, inner] = split_at(arguments[0]->shape(), node.axis());
  const int64_t capacity = result.shape()[node.axis()];
  for (int64_t i = 0; i < outer; ++i)
    copy_elements(*arguments[0], i * length * inner, result, i * capacity * inner, length * inner);
}

Type infer_regroup(const Node& node) {
  const Shape& shape = node.integers("shape");
  const int64_t axis = node.integer("axis");
  require(element_count(shape) == node.input(0)->size() && axis >= 0 && axis < std::ssize(shape),
          "cannot regroup ", node.input(0)->shape(), " as ", shape);
  return Type(node.input(0)->dtype(), shape).with(axis, {shape[axis], checked_length(node.input(1))});
}

void evaluate_regroup(const Node& node, Arguments arguments, Tensor& result) {
  const int64_t outer = split_at(result.shape(), node.integer("axis")).outer;
  const int64_t from = arguments[0]->size() / std::max<int64_t>(outer, 1);
  const int64_t to = result.size() / std::max<int64_t>(outer, 1);
  for (int64_t i = 0; i < outer; ++i)
    copy_elements(*arguments[0], i * from, result, i * to, std::min(from, to));
}

Op length_op(std::string_view name, Op::Infer infer, Op::Evaluate evaluate, Axes axes) {
  const Gradient gradient = autodiff::through_change_of_length;
  return {name, infer, evaluate, moves_first_input, axes, kOwnPadding, gradient, kOwnLowering};
}

Node* shorten(const Op& op, Node* x, int64_t axis, Dim dim) {
  std::vector<Node*> inputs = {x};
  if (dim.length != nullptr) inputs.push_back(dim.length);
  return x->graph->add(op, inputs, {{"axis", axis}, {"capacity", dim.size}});
}

}  // namespace

const Op kLimit = length_op("limit", infer_shortened, evaluate_shortened, Axes::along_one);
const Op kConform = length_op("conform", infer_shortened, evaluate_shortened, Axes::along_one);
const Op kUnlimit = length_op("unlimit", infer_unlimit, evaluate_unlimit, Axes::fixed);
const Op kRegroup{"regroup",   infer_regroup, evaluate_regroup,          moves_first_input,
                  Axes::fixed, kOwnPadding,   autodiff::through_reshape, kOwnLowering};

Node* length_of(Graph& graph, Dim dim) {
  return dim.length != nullptr ? dim.length : graph.add_constant(Tensor(Shape{}, Shape{dim.size}));
}

Dim bounded_dim(Node* length, int64_t capacity) {
  if (std::optional size = as_size(length)) {
    if (least_of(*size) < 0) size = calculate(Function::max, *size, {0});
    return size->size > capacity ? calculate(Function::min, *size, {capacity}) : *size;
  }
  const Bounds bounds = bounds_of(length);
  if (bounds.low < 0) length = max(length, 0.0);
  if (bounds.high > static_cast<double>(capacity)) length = min(length, static_cast<double>(capacity));
  const auto size = static_cast<int64_t>(std::clamp(bounds.high, 0.0, static_cast<double>(capacity)));
  return {size, bounds.low >= static_cast<double>(size) || size == 0 ? nullptr : length};
}

Dim merged_dim(Graph& graph, std::span<const Dim> dims) {
  Dim merged;
  for (const Dim& dim : dims) {
    if (dim == Dim{1}) continue;
    const int64_t size = element_count(std::array{merged.size, dim.size});
    if (is_foreseen(merged) && is_foreseen(dim)) {
      merged = merged * dim;
      continue;
    }
    merged = merged == Dim{1} ? dim : bounded_dim(mul(length_of(graph, merged), length_of(graph, dim)), size);
  }
  return merged;
}

Node* limit(Node* x, int64_t axis, Dim dim) {
  if (x->type.dim(axis) == dim) return x;
  if (is_foreseen(dim) && is_foreseen(x->type.dim(axis))) return crop(x, axis, {0}, dim);
  if (dim.length != nullptr) return shorten(kLimit, x, axis, dim);
  return x->type.dim(axis).length == nullptr ? slice(x, axis, 0, dim.size)
                                             : gather(x, axis, counting(*x->graph, dim));
}

Node* conform(Node* x, int64_t axis, Dim dim) {
  const Dim own = x->type.dim(axis);
  if (dim.length != nullptr) dim.size = std::min(dim.size, own.size);
  if (own == dim) return x;
  require(own.length != nullptr || dim.length != nullptr, "axis ", axis, " of ", x->shape(), " must have ",
          dim.size, " entries");
  return shorten(kConform, x, axis, dim);
}

void conform_together(std::span<Node*> values, int64_t axis) {
  std::optional<Dim> common;
  int64_t capacity = INT64_MAX;
  for (const Node* value : values) {
    const Dim dim = value->type.dim(axis);
    if (dim == Dim{1}) continue;
    capacity = std::min(capacity, dim.size);
    // Sizes come before other lengths, and a map's own size before that of an upsampled one.
    const bool is_plainer = is_size(dim) && common &&
                            (!is_size(*common) || std::pair(dim.size, factor_of(dim)) <
                                                      std::pair(common->size, factor_of(*common)));
    if ((!common && dim.length != nullptr) || is_plainer) common = dim;
  }
  if (!common) return;
  const Dim shared = bounded_dim(common->length, capacity);
  for (Node*& value : values) {
    if (value->type.dim(axis) != Dim{1})
      value = conform(value, axis, capacity == common->size ? *common : shared);
  }
}

Node* unlimit(Node* x) {
  for (int64_t axis = 0; axis < x->rank(); ++axis) {
    if (x->type.dim(axis).length != nullptr) x = x->graph->add(kUnlimit, {x}, {{"axis", axis}});
  }
  return x;
}

Node* counting(Graph& graph, Dim dim) {
  constexpr int64_t kBlock = 4096;
  const int64_t capacity = checked_byte_size(DType::i64, std::array{dim.size}) / size_of(DType::i64);
  if (dim.length == nullptr || capacity <= 4 * kBlock) return limit(list(graph, iota(capacity)), 0, dim);
  // A long list is built from blocks in each run, since a constant would take 8 bytes of file per entry.
  const Dim blocks =
      bounded_dim(div(add(dim.length, kBlock - 1.0), double{kBlock}), ceil_div(capacity, kBlock));
  Node* table = add(unsqueeze(mul(counting(graph, blocks), double{kBlock}), 1), list(graph, iota(kBlock)));
  return limit(reshape_to(table, {merged_dim(graph, table->type.dims())}), 0, dim);
}

}  // namespace intaglio::ops
