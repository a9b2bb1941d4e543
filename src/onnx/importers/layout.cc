#include "base/convert.h"
#include "base/shape.h"
#include "onnx/importer.h"
#include "ops/ops.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

Results identity(const Call& call) { return call.input(0); }

Results dropout(const Call& call) {
  if (call.has_input(2) && call.input(2)->uniform_value() != 0)
    refuse("it is in training mode. Export the model in evaluation mode");
  return call.input(0);
}

Results reshape_to(const Call& call) {
  Node* x = call.input(0);
  Shape shape = to_vector<int64_t>(call.constant(1, "sizes"));
  for (int64_t axis = 0; axis < std::ssize(shape) && !call.flag("allowzero"); ++axis) {
    if (shape[axis] == 0) shape[axis] = x->shape()[checked_axis(axis, x->rank())];
  }
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    const std::string asked = shape_text(shape);
    *open = 1;
    const int64_t known = element_count(shape);
    require(known > 0 && x->size() % known == 0, "cannot reshape ", x->shape(), " to ", asked,
            ". Check the shape of the model's input");
    *open = x->size() / known;
  }
  return reshape(x, shape);
}

Results flatten(const Call& call) {
  Node* x = call.input(0);
  const int64_t axis = call.integer("axis", 1) == x->rank() ? x->rank() : call.axis(x->rank(), 1);
  const std::span<const int64_t> shape = x->shape();
  return reshape(x, {element_count(shape.first(axis)), element_count(shape.subspan(axis))});
}

Results squeeze_axes(const Call& call) {
  Node* x = call.input(0);
  Shape axes = checked_axes(call.list("axes", 1).value_or(Shape{}), x->rank());
  if (axes.empty()) {
    axes = iota(x->rank());
    std::erase_if(axes, [&](int64_t axis) { return x->type.dim(axis) != Dim{1}; });
  }
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) x = squeeze(x, *axis);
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

Results expand_to(const Call& call) {
  Shape shape = to_vector<int64_t>(call.constant(1, "sizes"));
  Node* x = with_rank(call.input(0), std::ssize(shape));
  shape.insert(shape.begin(), x->rank() - std::ssize(shape), 1);
  for (int64_t axis = 0; axis < x->rank(); ++axis) {
    if (shape[axis] == 1) shape[axis] = x->shape()[axis];
  }
  return expand(x, shape);
}

}  // namespace

std::vector<Importer> layout_importers() {
  return {
      {"Dropout", dropout, Runs::on_codes, "evaluation mode"},
      {"Expand", expand_to, Runs::on_codes},
      {"Flatten", flatten, Runs::on_codes},
      {"Identity", identity, Runs::on_codes},
      {"Reshape", reshape_to, Runs::on_codes},
      {"Squeeze", squeeze_axes, Runs::on_codes},
      {"Transpose", transpose_axes, Runs::on_codes},
      {"Unsqueeze", unsqueeze_axes, Runs::on_codes},
  };
}

}  // namespace intaglio::onnx
