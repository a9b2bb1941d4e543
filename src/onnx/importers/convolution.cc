#include "onnx/importer.h"
#include "onnx/importers/window.h"
#include "ops/ops.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

Results convolution(const Call& call) {
  Node* x = call.input(0);
  const Shape& shape = call.constant(1, "weights").shape();
  require(shape.size() >= 3, "its weights have the shape ", shape);
  const Window window = read_window(call, x->shape(), {shape.begin() + 2, shape.end()});
  if (call.has_input(2)) static_cast<void>(call.constant(2, "biases"));
  Node* biases = call.has_input(2) ? call.input(2) : filled(call.graph(), DType::f32, {shape[0]}, 0);
  return channels_first(
      conv(channels_last(x), channels_last(call.input(1)), biases, window, call.integer("group", 1)));
}

}  // namespace

std::vector<Importer> convolution_importers() {
  return {{"Conv", convolution, Runs::in_integers, "1 to 3 spatial axes; constant weights"}};
}

}  // namespace intaglio::onnx
