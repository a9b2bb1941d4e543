#include "compiler/ops/sized_layout.h"

#include <set>

#include "compiler/ops/gradients/rules.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/ops.h"
#include "support/shape.h"

namespace intaglio::ops {
namespace {

Dim size_in(const Node& node, size_t input) {
  Node* scalar = node.input(input);
  require(scalar->type == Type(DType::i64, {}) && (scalar->is_constant() || scalar->is(kSize)), "input ",
          input, " of ", node.op->name, " is not a size");
  return *as_size(scalar);
}

Type infer_crop(const Node& node) {
  const Type& x = node.input(0)->type;
  require(is_foreseen(x.dim(node.axis())) && least_of(size_in(node, 1)) >= 0 && size_in(node, 2).size >= 0 &&
              node.integer("step") > 0 && node.integer("step") <= INT32_MAX,
          "a crop reaches outside axis ", node.axis(), " of ", x.shape());
  return x.with(node.axis(), size_in(node, 2));
}

void evaluate_crop(const Node& node, Arguments arguments, Tensor& result) {
  if (result.size() == 0) return;
  const int64_t axis = node.axis();
  const int64_t start = arguments[1]->values<int64_t>()[0];
  checked_index(start + (result.shape()[axis] - 1) * node.integer("step"), arguments[0]->shape()[axis]);
  Shape strides = dense_strides(arguments[0]->shape());
  const int64_t offset = start * strides[axis];
  strides[axis] *= node.integer("step");
  read_strided(*arguments[0], offset, strides, result);
}

Type infer_unflatten(const Node& node) {
  const Shape& axes = node.integers("axes");
  Type type(node.input(0)->dtype(), node.integers("shape"));
  require(element_count(type.shape()) == node.input(0)->size() && axes.size() + 1 == node.inputs.size(),
          "cannot reshape ", node.input(0)->shape(), " to ", type.shape());
  for (size_t i = 0; i < axes.size(); ++i) {
    require(node.input(i + 1)->type == Type(DType::i64, {}), "a length must be an int64 scalar");
    type = type.with(axes[i], {type.dim(axes[i]).size, node.input(i + 1)});
  }
  require(merged_type(type, node.input(0)->shape()) == node.input(0)->type, "the sizes of ", type.shape(),
          " do not make up those of ", node.input(0)->shape());
  return type;
}

void evaluate_unflatten(const Node& /*node*/, Arguments arguments, Tensor& result) {
  std::ranges::copy(arguments[0]->bytes(), result.bytes().begin());
}

Type infer_repeat(const Node& node) {
  const Dim dim = node.input(0)->type.dim(node.axis());
  require(is_size(dim) && node.integer("times") > 0 && node.integer("times") <= 1 << 20,
          "only a size is repeated");
  return node.input(0)->type.with(node.axis(), dim * Dim{node.integer("times")});
}

void evaluate_repeat(const Node& node, Arguments arguments, Tensor& result) {
  const auto [outer, size, inner] = split_at(result.shape(), node.axis());
  for (int64_t entry = 0; entry < outer * size; ++entry)
    copy_elements(*arguments[0], entry / node.integer("times") * inner, result, entry * inner, inner);
}

/// Axes of two shapes that hold the same elements. Static axes of size 1 are in no group.
struct ReshapeGroup {
  Shape from;
  Shape to;
};

std::vector<ReshapeGroup> reshape_groups(const Type& from, const Type& to) {
  std::vector<ReshapeGroup> groups;
  int64_t from_size = 1;
  int64_t to_size = 1;
  int64_t next = 0;
  for (int64_t axis = 0; axis < from.rank(); ++axis) {
    if (from.shape()[axis] == 1) continue;
    if (from_size == to_size) groups.emplace_back();
    groups.back().from.push_back(axis);
    from_size *= from.shape()[axis];
    for (; to_size < from_size; to_size *= to.shape()[next++]) {
      if (to.shape()[next] != 1) groups.back().to.push_back(next);
    }
  }
  return groups;
}

std::set<const Node*> roots_along(const Type& type, const Shape& axes) {
  std::set<const Node*> roots;
  for (const int64_t axis : axes) {
    for (const Node* root : roots_of(type.dim(axis))) roots.insert(root);
  }
  return roots;
}

/// The target, with all the axes of each group that has a size merged into its first. Capacities decide the
/// groups, so the two sides of each must follow from the same inputs.
std::optional<Type> with_merged_groups(const Type& from, Type to) {
  // A size that only one side has may face a fixed length, and each run then checks that they are equal.
  const bool keeps_sizes = roots_along(from, iota(from.rank())) == roots_along(to, iota(to.rank()));
  for (const auto& [sources, results] : reshape_groups(from, to)) {
    const auto foreseen = [](const Type& type, const Shape& axes) {
      return std::ranges::all_of(axes, [&](int64_t axis) { return is_foreseen(type.dim(axis)); });
    };
    const bool is_one_axis = sources.size() == 1 && results.size() == 1;
    const int sized_sides =
        (roots_along(from, sources).empty() ? 0 : 1) + (roots_along(to, results).empty() ? 0 : 1);
    if (is_one_axis && sized_sides <= (keeps_sizes ? 0 : 1)) continue;
    if (!foreseen(from, sources) || !foreseen(to, results) ||
        roots_along(from, sources) != roots_along(to, results))
      return std::nullopt;
    if (roots_along(to, results).empty()) continue;
    Dim whole;
    for (const int64_t axis : results) {
      whole = whole * to.dim(axis);
      to = to.with(axis, {1});
    }
    to = to.with(results.front(), whole);
  }
  return to;
}

Node* conformed(Node* x, const Type& type) {
  for (int64_t axis = 0; axis < type.rank(); ++axis) x = conform(x, axis, type.dim(axis));
  return x;
}

}  // namespace

const Op kCrop{"crop",          infer_crop,  evaluate_crop,          moves_first_input,
               Axes::along_one, kOwnPadding, autodiff::through_crop, kOwnLowering};
const Op kUnflatten{"unflatten", infer_unflatten, evaluate_unflatten,        moves_first_input,
                    Axes::fixed, kOwnPadding,     autodiff::through_reshape, kOwnLowering};
const Op kRepeat{"repeat",        infer_repeat, evaluate_repeat,          moves_first_input,
                 Axes::along_one, kOwnPadding,  autodiff::through_repeat, kOwnLowering};

Node* crop(Node* x, int64_t axis, Dim start, Dim count, int64_t step) {
  const Dim own = x->type.dim(axis);
  if (own.length == nullptr && start.length == nullptr && count.length == nullptr)
    return slice(x, axis, start.size, count.size, step);
  if (start == Dim{0} && count == own && step == 1) return x;
  return x->graph->add(kCrop, {x, length_of(*x->graph, start), length_of(*x->graph, count)},
                       {{"axis", axis}, {"step", step}});
}

Dim crop_start(const Node& crop) { return size_in(crop, 1); }

std::optional<Type> merged_type(const Type& type, const Shape& shape) {
  Type result(type.dtype, shape);
  if (element_count(shape) != element_count(type.shape()) || element_count(shape) == 0) return std::nullopt;
  for (const int64_t axis : type.bounded_axes()) {
    const AxisSplit part = split_at(type.shape(), axis);
    const auto holds_it = [&](int64_t candidate) {
      const AxisSplit whole = split_at(shape, candidate);
      return part.outer % whole.outer == 0 && whole.outer * whole.size % (part.outer * part.size) == 0;
    };
    const Shape candidates = iota(std::ssize(shape));
    const auto target = std::ranges::find_if(candidates, holds_it);
    if (target == candidates.end() || part.size == 1) return std::nullopt;
    Dim dim = type.dim(axis);
    if (shape[*target] != part.size) {
      if (!is_size(dim)) return std::nullopt;
      dim = result.dim(*target) / Dim{part.size} * dim;
    }
    if (dim.size != shape[*target]) return std::nullopt;
    result = result.with(*target, dim);
  }
  return result;
}

Node* reshape_sizes(Node* x, const Type& target) {
  if (element_count(target.shape()) != x->size() || x->size() == 0) return nullptr;
  const std::optional merged = with_merged_groups(x->type, target);
  if (!merged) return nullptr;
  if (const std::optional direct = merged_type(x->type, target.shape());
      direct && direct->bounded_axes() == target.bounded_axes())
    return conformed(reshape(x, target.shape()), target);
  if (!merged_type(x->type, merged->shape())) return nullptr;
  x = conformed(reshape(x, merged->shape()), *merged);
  if (x->type == target) return x;
  if (merged_type(target, x->shape()) != x->type) return nullptr;
  std::vector inputs = {x};
  for (const int64_t axis : target.bounded_axes()) inputs.push_back(target.dim(axis).length);
  return x->graph->add(kUnflatten, inputs, {{"shape", target.shape()}, {"axes", target.bounded_axes()}});
}

bool is_reshape(const Node& node) { return node.is(kReshape) || node.is(kRegroup) || node.is(kUnflatten); }

}  // namespace intaglio::ops
