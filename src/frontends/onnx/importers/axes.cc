#include "frontends/onnx/importers/axes.h"

#include "compiler/ops/ops.h"
#include "compiler/ops/scalars.h"
#include "support/shape.h"

namespace intaglio::onnx {

using namespace ops;

Shape axes_from(const Node& x, int64_t first) {
  Shape axes = iota(x.rank());
  std::erase_if(axes, [&](int64_t axis) { return axis < first; });
  return axes;
}

Node* merge_axes(Node* x, int64_t first, int64_t count) {
  if (count == 0) return unsqueeze(x, first);
  if (count == 1) return x;
  std::vector<Dim> dims = x->type.dims();
  dims[first] = merged_dim(*x->graph, std::span(dims).subspan(first, count));
  dims.erase(dims.begin() + first + 1, dims.begin() + first + count);
  return reshape_to(x, dims);
}

Node* split_axis(Node* x, int64_t axis, const std::vector<Dim>& parts) {
  if (parts.size() == 1) return x;
  std::vector<Dim> dims = x->type.dims();
  dims.insert(dims.erase(dims.begin() + axis), parts.begin(), parts.end());
  return reshape_to(x, dims);
}

Node* gather_shaped(Node* data, int64_t axis, Node* indices) {
  return split_axis(gather(data, axis, merge_axes(indices, 0, indices->rank())), axis, indices->type.dims());
}

Node* entry_of(Node* x, int64_t axis, int64_t index) { return squeeze(slice(x, axis, index, 1), axis); }

Node* gather_if(Node* runs, Node* data, int64_t axis, Node* indices) {
  Node* length = length_of(data, axis);
  const Bounds bounds = bounds_of(indices);
  if (bounds.low >= 0 && bounds.high < bounds_of(length).low) return gather_shaped(data, axis, indices);
  // After the loop's end the indices wrap around, so that calibration sees real entries there too.
  Node* stand_ins = apply(Function::fmod, {max(indices, 0.0), max(length, 1.0)});
  indices = wrap_indices(where(runs, indices, stand_ins), where(runs, length, max(length, 1.0)));
  if (bounds_of(length).low < 1) {
    Node* zero = filled(*data->graph, data->dtype(), {}, 0);
    data = concat({data, expand_to(zero, data->type.with(axis, {1}).dims())}, axis);
  }
  return gather_shaped(data, axis, indices);
}

Node* with_trailing_axes(Node* x, int64_t rank) {
  while (x->rank() < rank) x = unsqueeze(x, x->rank());
  return x;
}

Node* positions_along(const Node& x, int64_t axis) {
  return with_trailing_axes(counting(*x.graph, x.type.dim(axis)), x.rank() - axis);
}

Node* reversed(Node* x, int64_t axis) {
  return gather(x, axis, sub(sub(length_of(x, axis), 1.0), counting(*x->graph, x->type.dim(axis))));
}

Node* reduce_over(Node* x, const Shape& axes, Reduction reduction) {
  for (const int64_t axis : axes) x = reduce(x, axis, reduction);
  return x;
}

Node* mean_over(Node* x, const Shape& axes) {
  std::vector<Dim> dims;
  for (const int64_t axis : axes) dims.push_back(x->type.dim(axis));
  Node* count = length_of(*x->graph, merged_dim(*x->graph, dims));
  return div(sum_over(x, axes), cast(count, x->dtype()));
}

}  // namespace intaglio::onnx
