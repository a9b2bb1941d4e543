#include "compiler/passes/coded_value.h"

#include "compiler/ops/ops.h"
#include "numerics/arithmetic.h"
#include "support/convert.h"
#include "support/shape.h"

namespace intaglio::passes {
namespace {

/// Fills one field of the parameters from a constant. False if the two vary along different axes.
bool take_field(CodedValue& coded, float CodedValue::QuantParams::* field, const Node& constant) {
  if (!constant.is_constant() || constant.size() == 0) return false;
  const std::vector<float> values = to_vector<float>(*constant.value);
  if (values.size() > 1) {
    const int64_t axis = std::ranges::find(constant.shape(), constant.size()) - constant.shape().begin();
    if (axis == constant.rank() || (coded.axis >= 0 && coded.axis != axis)) return false;
    coded.axis = axis;
    coded.scales.resize(values.size(), CodedValue::QuantParams(coded.scales[0]));
  }
  for (size_t entry = 0; entry < coded.scales.size(); ++entry)
    coded.scales[entry].*field = values[entry % values.size()];
  return true;
}

std::optional<CodedValue> decoded_by(const Node& dequantize, const Node* offsets) {
  using QuantParams = CodedValue::QuantParams;
  CodedValue coded{.codes = dequantize.input(0), .scales = {QuantParams{}}};
  const bool is_plain = take_field(coded, &QuantParams::scale, *dequantize.input(1)) &&
                        take_field(coded, &QuantParams::zero_point, *dequantize.input(2)) &&
                        (offsets == nullptr || take_field(coded, &QuantParams::offset, *offsets));
  return is_plain ? std::optional(coded) : std::nullopt;
}

/// Follows the parameters through a reshape, a transpose or a slice. False if they no longer lie on one axis.
bool move_scales(CodedValue& coded, const Node& move) {
  if (coded.axis < 0) return true;
  if (move.is(ops::kTranspose)) {
    coded.axis = inverse_order(move.integers("order"))[coded.axis];
  } else if (move.is(ops::kReshape)) {
    const AxisSplit before = split_at(move.input(0)->shape(), coded.axis);
    for (coded.axis = move.rank() - 1; coded.axis >= 0; --coded.axis) {
      const AxisSplit after = split_at(move.shape(), coded.axis);
      if (after.size == before.size && after.inner == before.inner) return true;
    }
    return false;
  } else if (move.axis() == coded.axis) {
    Shape entries = iota(move.integer("count"));
    for (int64_t& entry : entries) entry = move.integer("start") + entry * move.integer("step");
    coded.scales = permuted(coded.scales, entries);
  }
  return true;
}

std::optional<CodedValue> joined_by(const Node& concat) {
  CodedValue whole{.axis = concat.axis()};
  std::vector<Node*> parts;
  for (const Node* input : concat.inputs) {
    const std::optional part = codes_behind(*input);
    if (!part || (part->axis >= 0 && part->axis != whole.axis) ||
        (!parts.empty() && parts[0]->dtype() != part->codes->dtype())) {
      return std::nullopt;
    }
    parts.push_back(part->codes);
    for (int64_t entry = 0; entry < input->shape()[whole.axis]; ++entry)
      whole.scales.push_back(part->params_at(entry));
  }
  whole.codes = ops::concat(parts, whole.axis);
  return whole;
}

}  // namespace

float CodedValue::QuantParams::value_of(int32_t code) const {
  return arithmetic::dequantize(static_cast<float>(code), scale, zero_point) + offset;
}

Node* CodedValue::decode(Node* other_codes) const {
  const auto constant = [&](float QuantParams::* field, DType dtype) {
    Shape shape(other_codes->rank(), 1);
    if (axis >= 0) shape[axis] = std::ssize(scales);
    std::vector<float> values;
    for (const QuantParams& params : scales) values.push_back(params.*field);
    return codes->graph->add_constant(convert(Tensor(shape, values), dtype));
  };
  Node* floats = codes->graph->add(ops::kDequantize, {other_codes, constant(&QuantParams::scale, DType::f32),
                                                      constant(&QuantParams::zero_point, codes->dtype())});
  Node* offsets = constant(&QuantParams::offset, DType::f32);
  return offsets->uniform_value() == 0 ? floats : ops::add(floats, offsets);
}

std::optional<CodedValue> codes_behind(const Node& value) {
  if (!value.type.is_static() || value.size() == 0) return std::nullopt;
  if (value.is(ops::kDequantize)) return decoded_by(value, nullptr);
  if (value.is(Function::add) && value.input(0)->is(ops::kDequantize) && value.input(0)->type == value.type)
    return decoded_by(*value.input(0), value.input(1));
  if (value.is(Function::identity)) return codes_behind(*value.input(0));
  if (value.is(ops::kConcat)) return joined_by(value);
  if (!value.is(ops::kReshape) && !value.is(ops::kTranspose) && !value.is(ops::kSlice)) return std::nullopt;
  std::optional coded = codes_behind(*value.input(0));
  if (!coded || !move_scales(*coded, value)) return std::nullopt;
  coded->codes = value.graph->add(*value.op, {coded->codes}, value.attributes);
  return coded;
}

}  // namespace intaglio::passes
