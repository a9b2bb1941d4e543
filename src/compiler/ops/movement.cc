#include "compiler/ops/movement.h"

#include "compiler/ops/bounded.h"
#include "compiler/ops/constants.h"
#include "compiler/ops/gradients/rules.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/layout.h"
#include "compiler/ops/pointwise.h"
#include "compiler/ops/sizes.h"

namespace intaglio::ops {
namespace {

Type infer_concat(const Node& node) {
  const int64_t axis = node.axis();
  const Node& first = *node.input(0);
  Dim whole{0};
  for (const Node* part : parts_of(node)) {
    require_dtype(*part, first.dtype());
    require(part->rank() == first.rank() && part->type.with(axis, {}) == first.type.with(axis, {}),
            "cannot join ", first.shape(), " and ", part->shape(), " along axis ", axis);
    const Dim dim = part->type.dim(axis);
    if (node.is(kConcat) && !is_size(dim)) require_static(*part, axis, "a concatenation");
    whole = whole + (node.is(kConcat) ? dim : Dim{dim.size});
  }
  return first.type.with(axis, node.is(kAppend) ? Dim{whole.size, node.inputs.back()} : whole);
}

void evaluate_concat(const Node& node, Arguments arguments, Tensor& result) {
  const AxisSplit whole = split_at(result.shape(), node.axis());
  int64_t start = 0;
  for (const Tensor* part : arguments.first(parts_of(node).size())) {
    const auto [outer, size, inner] = split_at(part->shape(), node.axis());
    for (int64_t i = 0; i < outer; ++i)
      copy_elements(*part, i * size * inner, result, (i * whole.size + start) * inner, size * inner);
    start += size;
  }
}

Type infer_gather(const Node& node) {
  const Node& indices = *node.input(1);
  require_dtype(indices, DType::i64);
  require(indices.rank() == 1, "the indices of a gather are not a list");
  return node.input(0)->type.with(node.axis(), indices.type.dim(0));
}

void evaluate_gather(const Node& node, Arguments arguments, Tensor& result) {
  const auto [outer, size, inner] = split_at(arguments[0]->shape(), node.axis());
  int64_t next = 0;
  for (int64_t i = 0; i < outer && inner > 0; ++i) {
    for (const int64_t index : arguments[1]->values<int64_t>()) {
      copy_elements(*arguments[0], (i * size + checked_index(index, size)) * inner, result, inner * next++,
                    inner);
    }
  }
}

size_t moves_parts(const Node& node) { return parts_of(node).size(); }

}  // namespace

const Op kConcat{"concat",     infer_concat,    evaluate_concat,          moves_parts,
                 Axes::joined, ignores_padding, autodiff::through_concat, kOwnLowering};
const Op kAppend{"append",    infer_concat, evaluate_concat,          moves_parts,
                 Axes::fixed, kOwnPadding,  autodiff::through_append, kOwnLowering};
const Op kGather{"gather",        infer_gather,         evaluate_gather,          moves_first_input,
                 Axes::along_one, pads_with_index_zero, autodiff::through_gather, kOwnLowering};

std::span<Node* const> parts_of(const Node& joined) {
  return std::span(joined.inputs).first(joined.inputs.size() - (joined.is(kAppend) ? 1 : 0));
}

Node* concat(std::vector<Node*> parts, int64_t axis) {
  Node* first = parts.at(0);
  std::erase_if(parts, [&](const Node* part) { return axis < part->rank() && part->shape()[axis] == 0; });
  if (parts.size() <= 1) return parts.empty() ? first : parts[0];
  for (const Node* part : parts)
    require(part->rank() == parts[0]->rank(), "cannot join ", parts[0]->shape(), " and ", part->shape());
  for (int64_t other = 0; other < parts[0]->rank(); ++other) {
    if (other != axis) conform_together(parts, other);
  }
  const bool appends =
      std::ranges::any_of(parts, [&](const Node* part) { return !is_foreseen(part->type.dim(axis)); });
  if (appends) {
    Node* length = length_of(parts[0], axis);
    for (Node* part : std::span(parts).subspan(1)) length = add(length, length_of(part, axis));
    parts.push_back(length);
  }
  return first->graph->add(appends ? kAppend : kConcat, std::move(parts), {{"axis", axis}});
}

Node* gather(Node* data, int64_t axis, Node* indices) {
  if (indices->is_constant() && data->type.dim(axis).length == nullptr) {
    const std::span values = indices->value->values<int64_t>();
    return gather(data, axis, Shape(values.begin(), values.end()));
  }
  return data->graph->add(kGather, {data, indices}, {{"axis", axis}});
}

Node* gather(Node* data, int64_t axis, Shape indices) {
  require_static(*data, axis, "a fixed selection");
  for (int64_t& index : indices) index = checked_index(index, data->shape()[axis]);
  const int64_t step = indices.size() > 1 ? indices[1] - indices[0] : 1;
  if (step > 0 && std::ranges::adjacent_find(indices, [&](int64_t a, int64_t b) { return b - a != step; }) ==
                      indices.end()) {
    return slice(data, axis, indices.empty() ? 0 : indices[0], std::ssize(indices), step);
  }
  return data->graph->add(kGather, {data, list(*data->graph, indices)}, {{"axis", axis}});
}

}  // namespace intaglio::ops
