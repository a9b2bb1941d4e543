#include "compiler/quantize/coder.h"

#include "compiler/ops/ops.h"
#include "support/convert.h"

namespace intaglio::quantize {

template <class T>
Node* IntegerCoder::operand(T QuantParams::* field, DType dtype, const Node& value,
                            const ScaleLayout& layout) const {
  std::vector<T> values;
  for (const int number : layout.scales) values.push_back(coding_.params[number].*field);
  const Shape shape = layout.broadcast_shape(value.rank());
  values.resize(element_count(shape));
  return value.graph->add_constant(convert(Tensor(shape, values), dtype));
}

Node* IntegerCoder::encode(Node* floats, const ScaleLayout& layout) {
  Node* offsets = operand(&QuantParams::offset, DType::f32, *floats, layout);
  if (offsets->uniform_value() != 0) floats = ops::sub(floats, offsets);
  const QuantizedType& type = coding_.types.activations;
  if (type != codes_of(type.storage)) {
    // The rounding itself saturates only at the ends of the storage type.
    const auto value_of = [&](int32_t code) {
      return ops::mul(ops::sub(code, operand(&QuantParams::zero_point, DType::f32, *floats, layout)),
                      operand(&QuantParams::scale, DType::f32, *floats, layout));
    };
    floats = ops::min(ops::max(floats, value_of(type.min)), value_of(type.max));
  }
  Node* inverse_scales = ops::div(1.0, operand(&QuantParams::scale, DType::f32, *floats, layout));
  return floats->graph->add(
      ops::kQuantize,
      {floats, inverse_scales, operand(&QuantParams::zero_point, type.storage, *floats, layout)});
}

Node* IntegerCoder::decode(Node* codes, const ScaleLayout& layout) {
  Node* floats = codes->graph->add(
      ops::kDequantize,
      {codes, operand(&QuantParams::scale, DType::f32, *codes, layout),
       operand(&QuantParams::zero_point, coding_.types.activations.storage, *codes, layout)});
  Node* offsets = operand(&QuantParams::offset, DType::f32, *codes, layout);
  return offsets->uniform_value() == 0 ? floats : ops::add(floats, offsets);
}

Node* IntegerCoder::multiply(Node* codes, const Node& kernel) {
  const QuantizedWeights& quantized = coding_.weights.at(kernel.id);
  std::vector<int32_t> zero_points;
  for (const int scale : structure_.input_scales(kernel))
    zero_points.push_back(coding_.params[scale].zero_point);
  Attributes attributes = kernel.attributes;
  attributes["chunk"] = quantized.chunk;
  Graph& graph = *codes->graph;
  return graph.add(ops::kQuantizedConv,
                   {codes, graph.add_constant(quantized.weights), graph.add_constant(quantized.biases),
                    graph.add_constant(quantized.multipliers),
                    graph.add_constant(convert(Tensor({std::ssize(zero_points)}, zero_points),
                                               coding_.types.activations.storage))},
                   attributes);
}

}  // namespace intaglio::quantize
