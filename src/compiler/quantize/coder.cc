#include "compiler/quantize/coder.h"

#include "compiler/ops/ops.h"
#include "support/convert.h"

namespace intaglio::quantize {

template <class T>
Node* Coder::operand(T Scale::* field, DType dtype, const Node& value, const ScaleLayout& layout) const {
  std::vector<T> values;
  for (const int scale : layout.scales) values.push_back(coding_.scales[scale].*field);
  Shape shape(value.rank(), 1);
  if (std::ranges::count(layout.scales, layout.scales[0]) == std::ssize(values)) {
    values.resize(1);
  } else {
    shape[layout.axis] = std::ssize(values);
  }
  return value.graph->add_constant(convert(Tensor(shape, values), dtype));
}

Node* Coder::encode(Node* floats, const ScaleLayout& layout) const {
  Node* offsets = operand(&Scale::offset, DType::f32, *floats, layout);
  if (offsets->uniform_value() != 0) floats = ops::sub(floats, offsets);
  const QuantizedType& type = coding_.types.activations;
  if (type != codes_of(type.storage)) {
    // The rounding itself saturates only at the ends of the storage type.
    const auto value_of = [&](int32_t code) {
      return ops::mul(ops::sub(code, operand(&Scale::zero_point, DType::f32, *floats, layout)),
                      operand(&Scale::step, DType::f32, *floats, layout));
    };
    floats = ops::min(ops::max(floats, value_of(type.min)), value_of(type.max));
  }
  Node* inverse_steps = ops::div(1.0, operand(&Scale::step, DType::f32, *floats, layout));
  return floats->graph->add(
      ops::kQuantize, {floats, inverse_steps,
                       operand(&Scale::zero_point, coding_.types.activations.storage, *floats, layout)});
}

Node* Coder::decode(Node* codes, const ScaleLayout& layout) const {
  Node* floats = codes->graph->add(
      ops::kDequantize, {codes, operand(&Scale::step, DType::f32, *codes, layout),
                         operand(&Scale::zero_point, coding_.types.activations.storage, *codes, layout)});
  Node* offsets = operand(&Scale::offset, DType::f32, *codes, layout);
  return offsets->uniform_value() == 0 ? floats : ops::add(floats, offsets);
}

Node* Coder::multiply(Node* codes, const Node& kernel) const {
  const QuantizedFilter& filter = coding_.filters.at(kernel.id);
  std::vector<int32_t> zero_points;
  for (const int scale : structure_.input_scales(kernel))
    zero_points.push_back(coding_.scales[scale].zero_point);
  Attributes attributes = kernel.attributes;
  attributes["chunk"] = filter.chunk;
  Graph& graph = *codes->graph;
  return graph.add(ops::kQuantizedConv,
                   {codes, graph.add_constant(filter.weights), graph.add_constant(filter.biases),
                    graph.add_constant(filter.multipliers),
                    graph.add_constant(convert(Tensor({std::ssize(zero_points)}, zero_points),
                                               coding_.types.activations.storage))},
                   attributes);
}

}  // namespace intaglio::quantize
