#include "frontends/onnx/importers/codes.h"

#include "compiler/ops/ops.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

Node* uniform(const Node& x, DType dtype, double value) {
  return filled(*x.graph, dtype, Shape(x.rank(), 1), value);
}

/// The code that stands for the integer 0 of int8 or uint16, or null for a type that needs no shift.
Node* code_of_zero(const Node& x, DType dtype) {
  switch (dtype) {
    case DType::u8:
    case DType::i16: return nullptr;
    case DType::i8: return uniform(x, DType::u8, -INT8_MIN);
    case DType::u16: return uniform(x, DType::i16, INT16_MIN);
    default: refuse("its quantized type is ", dtype, ". Quantize the model to integers of 8 or 16 bits");
  }
}

/// The shift between types is a Dequantize or a Quantize of scale 1, so that a pair cancels like any other.
Node* integers_of(Node* codes, DType dtype) {
  Node* zero = code_of_zero(*codes, dtype);
  if (zero == nullptr) return codes;
  return cast(codes->graph->add(kDequantize, {codes, uniform(*codes, DType::f32, 1), zero}), dtype);
}

Node* codes_of(Node* integers) {
  Node* zero = code_of_zero(*integers, integers->dtype());
  if (zero == nullptr) return integers;
  if (integers->is(kCast) && integers->input(0)->is(kDequantize)) {
    const Node& shift = *integers->input(0);
    if (shift.input(1)->uniform_value() == 1 && shift.input(2)->dtype() == zero->dtype() &&
        shift.input(2)->uniform_value() == zero->uniform_value()) {
      return shift.input(0);
    }
  }
  return integers->graph->add(kQuantize, {cast(integers, DType::f32), uniform(*zero, DType::f32, 1), zero});
}

}  // namespace

Node* along_axis(const Call& call, size_t index, const Node& x, int64_t axis) {
  Node* values = call.input(index);
  Shape shape(x.rank(), 1);
  if (values->size() == 1) return reshape(values, shape);
  if (values->rank() > 1) return with_rank(values, x.rank());
  axis = checked_axis(axis, x.rank());
  require(values->size() == x.shape()[axis], "its input ", index, " has ", values->size(),
          " values, but must have one, or one for each entry of axis ", axis, " of ", x.shape());
  shape[axis] = values->size();
  return reshape(values, shape);
}

Node* zero_points_along(const Call& call, size_t index, const Node& x, int64_t axis, DType dtype) {
  return call.has_input(index) ? along_axis(call, index, x, axis) : uniform(x, dtype, 0);
}

Node* quantize(Node* x, const Scales& scales) {
  // Multiplying by the inverse of the scale would round some halves the other way.
  Node* scaled = div(cast(x, DType::f32), cast(scales.scales, DType::f32));
  Node* codes = x->graph->add(kQuantize, {scaled, uniform(*x, DType::f32, 1), codes_of(scales.zero_points)});
  return integers_of(codes, scales.zero_points->dtype());
}

Node* dequantize(Node* integers, const Scales& scales) {
  require(integers->dtype() == scales.zero_points->dtype(), "its tensor of ", integers->dtype(),
          " has zero points of ", scales.zero_points->dtype());
  // Constants and int32 biases are dequantized by float arithmetic, without becoming codes first.
  if (integers->is_constant() || integers->dtype() == DType::i32)
    return mul(sub(cast(integers, DType::f32), cast(scales.zero_points, DType::f32)), scales.scales);
  return integers->graph->add(kDequantize, {codes_of(integers), scales.scales, codes_of(scales.zero_points)});
}

}  // namespace intaglio::onnx
