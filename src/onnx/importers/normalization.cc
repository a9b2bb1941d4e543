#include "onnx/importer.h"
#include "ops/ops.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

/// A list of one value for each channel, shaped to broadcast against a channels-first `x`.
Node* per_channel(Node* values, const Node& x) {
  Shape shape(std::max<int64_t>(x.rank() - 1, 1), 1);
  shape[0] = values->size();
  return reshape(values, shape);
}

Results batch_normalization(const Call& call) {
  if (call.flag("training_mode")) refuse("it is in training mode. Export the model in evaluation mode");
  Node* x = call.input(0);
  Node* factor = div(call.input(1), apply(Function::sqrt, {add(call.input(4), call.real("epsilon", 1e-5F))}));
  Node* shift = sub(call.input(2), mul(call.input(3), factor));
  return add(mul(x, per_channel(factor, *x)), per_channel(shift, *x));
}

Results softmax_along(const Call& call) {
  Node* x = call.input(0);
  const int64_t axis = call.axis(x->rank(), call.opset() < 13 ? 1 : -1);
  if (call.opset() >= 13) return softmax(x, axis);
  // Until opset 13 it spans all axes from this one on.
  Shape merged(x->shape().begin(), x->shape().begin() + axis);
  merged.push_back(element_count(std::span(x->shape()).subspan(axis)));
  return reshape(softmax(reshape(x, merged), axis), x->shape());
}

}  // namespace

std::vector<Importer> normalization_importers() {
  return {
      {"BatchNormalization", batch_normalization, Runs::in_float, "evaluation mode"},
      {"Softmax", softmax_along, Runs::in_float},
  };
}

}  // namespace intaglio::onnx
