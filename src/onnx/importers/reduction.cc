#include "base/shape.h"
#include "onnx/importer.h"
#include "ops/ops.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

using Reducer = Node* (*)(Node*, const Shape& axes);

template <Reduction kReduction>
Node* combine(Node* x, const Shape& axes) {
  for (const int64_t axis : axes) x = reduce(x, axis, kReduction);
  return x;
}

Node* mean(Node* x, const Shape& axes) {
  return div(combine<Reduction::sum>(x, axes),
             static_cast<double>(element_count(permuted(x->shape(), axes))));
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
  Shape axes = iota(call.input(0)->rank());
  std::erase_if(axes, [](int64_t axis) { return axis < 2; });
  return kReducer(call.input(0), axes);
}

}  // namespace

std::vector<Importer> reduction_importers() {
  return {
      {"GlobalAveragePool", over_space<mean>, Runs::in_float},
      {"GlobalMaxPool", over_space<combine<Reduction::max>>, Runs::in_float},
      {"ReduceMax", over_axes<combine<Reduction::max>>, Runs::in_float},
      {"ReduceMean", over_axes<mean>, Runs::in_float},
      {"ReduceMin", over_axes<combine<Reduction::min>>, Runs::in_float},
      {"ReduceProd", over_axes<combine<Reduction::product>>, Runs::in_float},
      {"ReduceSum", over_axes<combine<Reduction::sum>>, Runs::in_float},
  };
}

}  // namespace intaglio::onnx
