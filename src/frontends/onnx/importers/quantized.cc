// An operator on quantized tensors is imported as dequantize, float operator, quantize. The quantizer then
// finds the integer kernels, just as it does in a QDQ model.
#include "compiler/ops/ops.h"
#include "frontends/onnx/importer.h"
#include "frontends/onnx/importers/axes.h"
#include "frontends/onnx/importers/codes.h"
#include "frontends/onnx/importers/float_twin.h"
#include "frontends/onnx/importers/integer_product.h"
#include "frontends/onnx/importers/window.h"
#include "support/shape.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

/// The scales in input `index`, and the zero points in the next.
Scales scales_at(const Call& call, size_t index, const Node& x, int64_t axis, DType dtype) {
  return {along_axis(call, index, x, axis), zero_points_along(call, index + 1, x, axis, dtype)};
}

/// Dequantizes input `index` with the scales and zero points in the two inputs after it.
Node* dequantized(const Call& call, size_t index, int64_t axis = 1) {
  Node* x = call.input(index);
  return dequantize(x, scales_at(call, index + 1, *x, axis, x->dtype()));
}

/// Quantizes `y` with the scales in input `index` and the zero points in the next. Without zero points, the
/// result has the type of the first input.
Node* quantized(const Call& call, Node* y, size_t index, int64_t axis = 1) {
  return quantize(y, scales_at(call, index, *y, axis, call.input(0)->dtype()));
}

/// For blocked quantization: repeats each value of input `index` over its block of entries.
Node* over_blocks(const Call& call, size_t index, int64_t block_size) {
  const Node& x = *call.input(0);
  const int64_t axis = call.axis(x.rank(), 1);
  Shape shape = x.shape();
  Shape blocks = iota(shape[axis]);
  for (int64_t& entry : blocks) entry /= block_size;
  shape[axis] = blocks.empty() ? 0 : blocks.back() + 1;
  require(call.input(index)->shape() == shape, "its input ", index, " has the shape ",
          call.input(index)->shape(), ", but blocks of ", block_size, " need ", shape);
  return gather(call.input(index), axis, blocks);
}

/// The scales and zero points of a QuantizeLinear or a DequantizeLinear.
Scales linear_scales(const Call& call, DType dtype) {
  const Node& x = *call.input(0);
  const int64_t block_size = call.integer("block_size", 0);
  if (block_size <= 0 || call.input(1)->size() == 1)
    return scales_at(call, 1, x, call.integer("axis", 1), dtype);
  return {over_blocks(call, 1, block_size),
          call.has_input(2) ? over_blocks(call, 2, block_size) : zero_points_along(call, 2, x, 0, dtype)};
}

Results quantize_linear(const Call& call) {
  const int64_t number = call.integer("output_dtype", 0);
  const std::optional dtype = number == 0 ? DType::u8 : dtype_from_onnx(number);
  if (!dtype) refuse("it gives ", onnx_type_name(number), ". Quantize the model to integers of 8 or 16 bits");
  return quantize(call.input(0), linear_scales(call, *dtype));
}

Results dequantize_linear(const Call& call) {
  return dequantize(call.input(0), linear_scales(call, call.input(0)->dtype()));
}

Results dynamic_quantize_linear(const Call& call) {
  Node* x = call.input(0);
  Node* lowest = min(reduce_over(x, iota(x->rank()), Reduction::min), 0.0);
  Node* range = sub(max(reduce_over(x, iota(x->rank()), Reduction::max), 0.0), lowest);
  Node* scale = where(compare(Function::equal, range, 0.0), 1.0, div(range, UINT8_MAX));
  Node* zero_point = quantize(sub(0.0, lowest), {scale, filled(call.graph(), DType::u8, scale->shape(), 0)});
  return std::vector{quantize(x, {scale, zero_point}), reshape(scale, {}), reshape(zero_point, {})};
}

/// Dequantizes the int32 biases in input `index`, whose scale is the product of the two operands' scales.
/// Returns null if there are no biases.
Node* biases_at(const Call& call, size_t index) {
  if (!call.has_input(index)) return nullptr;
  const auto as_list = [](Node* scales) { return reshape(scales, {scales->size()}); };
  return mul(cast(call.input(index), DType::f32), mul(as_list(call.input(1)), as_list(call.input(4))));
}

Results qlinear_conv(const Call& call) {
  for (const size_t index : {3, 4, 5, 8}) {
    if (call.has_input(index))
      static_cast<void>(call.constant(index, "weights, their scales and its biases"));
  }
  if (call.has_input(8)) static_cast<void>(call.constant(1, "input's scales"));
  const FloatTwin conv(call, "Conv");
  return quantized(call, conv({dequantized(call, 0), dequantized(call, 3, 0), biases_at(call, 8)}), 6);
}

Results qlinear_matmul(const Call& call) {
  return quantized(call, FloatTwin(call, "MatMul")({dequantized(call, 0, -2), dequantized(call, 3, -1)}), 6,
                   -2);
}

Results qgemm(const Call& call) {
  FloatTwin gemm(call, "Gemm");
  gemm.node.attributes["beta"] = call.real("alpha", 1);  // alpha scales the biases too
  Node* y =
      gemm({dequantized(call, 0), dequantized(call, 3, call.flag("transB") ? 0 : 1), biases_at(call, 6)});
  return call.has_input(7) ? quantized(call, y, 7) : y;
}

Results with_one_input(const Call& call, const FloatTwin& twin) {
  Node* x = dequantized(call, 0);
  return quantized(call, call.flag("channels_last") ? channels_last(twin({channels_first(x)})) : twin({x}),
                   3);
}

Results qlinear_average_pool(const Call& call) { return with_one_input(call, {call, "AveragePool"}); }
Results qlinear_global_pool(const Call& call) { return with_one_input(call, {call, "GlobalAveragePool"}); }
Results qlinear_leaky_relu(const Call& call) { return with_one_input(call, {call, "LeakyRelu"}); }
Results qlinear_sigmoid(const Call& call) { return with_one_input(call, {call, "Sigmoid"}); }

Results qlinear_softmax(const Call& call) {
  FloatTwin softmax(call, "Softmax");
  softmax.opset = call.get<int64_t>("opset");
  softmax.node.attributes["axis"] = call.integer("axis", -1);
  return with_one_input(call, softmax);
}

template <Function kFunction>
Results qlinear_binary(const Call& call) {
  return quantized(call, apply(kFunction, {dequantized(call, 0), dequantized(call, 3)}), 6);
}

Results qlinear_where(const Call& call) {
  return quantized(call,
                   FloatTwin(call, "Where")({call.input(0), dequantized(call, 1), dequantized(call, 4)}), 7);
}

Results qlinear_concat(const Call& call) {
  std::vector<Node*> parts;
  for (size_t index = 2; call.has_input(index); index += 3) parts.push_back(dequantized(call, index));
  return quantized(call, FloatTwin(call, "Concat")(parts), 0);
}

}  // namespace

std::vector<Importer> quantized_importers() {
  constexpr std::string_view kQuantizeLimits = "to integers of 8 or 16 bits; divides in float32";
  constexpr std::string_view kDequantizeLimits = "from integers of 8, 16 or 32 bits, and from weights of 4";
  constexpr std::string_view kProductLimits =
      "in float unless the second operand is a constant matrix that, less its zero points, fits int8";
  return {
      {"ConvInteger", conv_integer, Runs::in_integers,
       "constant weights; in float unless they fit int8, less their zero points, and the input's zero point "
       "is constant"},
      {"DequantizeLinear", dequantize_linear, Runs::in_float, kDequantizeLimits},
      {"DynamicQuantizeLinear", dynamic_quantize_linear, Runs::in_float},
      {"MatMulInteger", matmul_integer, Runs::in_integers, kProductLimits},
      {"QLinearConv", qlinear_conv, Runs::in_integers,
       "constant weights; in float unless they fit int8, less their zero points"},
      {"QLinearMatMul", qlinear_matmul, Runs::in_integers, kProductLimits},
      {"QuantizeLinear", quantize_linear, Runs::in_float, kQuantizeLimits},
      {"com.microsoft.DequantizeLinear", dequantize_linear, Runs::in_float, kDequantizeLimits},
      {"com.microsoft.QGemm", qgemm, Runs::in_integers, kProductLimits},
      {"com.microsoft.QLinearAdd", qlinear_binary<Function::add>, Runs::in_float},
      {"com.microsoft.QLinearAveragePool", qlinear_average_pool, Runs::in_float},
      {"com.microsoft.QLinearConcat", qlinear_concat, Runs::on_codes,
       "parts with other scales are rounded again"},
      {"com.microsoft.QLinearGlobalAveragePool", qlinear_global_pool, Runs::in_float},
      {"com.microsoft.QLinearLeakyRelu", qlinear_leaky_relu, Runs::in_float},
      {"com.microsoft.QLinearMul", qlinear_binary<Function::mul>, Runs::in_float},
      {"com.microsoft.QLinearSigmoid", qlinear_sigmoid, Runs::in_float},
      {"com.microsoft.QLinearSoftmax", qlinear_softmax, Runs::in_float},
      {"com.microsoft.QLinearWhere", qlinear_where, Runs::in_float},
      {"com.microsoft.QuantizeLinear", quantize_linear, Runs::in_float, kQuantizeLimits},
  };
}

}  // namespace intaglio::onnx
