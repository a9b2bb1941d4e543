#include "compiler/quantize/imported.h"

#include <cmath>

#include "compiler/ops/ops.h"
#include "compiler/quantize/structure/structure.h"

namespace intaglio::quantize {
namespace {

/// A value that stands for codes with one constant scale.
struct Coded {
  Node* codes;
  double scale;
  double zero_point;

  [[nodiscard]] bool has_scale_of(const Coded& other) const {
    return codes->dtype() == other.codes->dtype() && scale == other.scale && zero_point == other.zero_point;
  }
};

bool is_code_type(DType dtype) { return dtype == DType::u8 || dtype == DType::i16; }

/// Whether the values are exactly the range of an integer type, as import writes int8 and uint16.
bool spans(const Coded& coded, DType dtype) {
  if (coded.scale != 1) return false;
  if (coded.codes->dtype() == dtype) return coded.zero_point == 0;
  if (coded.codes->dtype() == DType::u8) return dtype == DType::i8 && coded.zero_point == -INT8_MIN;
  return dtype == DType::u16 && coded.zero_point == INT16_MIN;
}

std::optional<Coded> as_coded(const Node& value) {
  const Node& floats = value.is(ops::kCast) ? *value.input(0) : value;
  if (!floats.is(ops::kDequantize)) return std::nullopt;
  const std::optional scale = floats.input(1)->uniform_value();
  const std::optional zero_point = floats.input(2)->uniform_value();
  // A negative scale would turn a maximum into a minimum.
  if (!scale || !zero_point || *scale <= 0 || !std::isfinite(*scale)) return std::nullopt;
  const Coded coded{floats.input(0), *scale, *zero_point};
  return &floats == &value || spans(coded, value.dtype()) ? std::optional(coded) : std::nullopt;
}

Node* dequantize(const Coded& coded) {
  Graph& graph = *coded.codes->graph;
  const Shape unit(coded.codes->rank(), 1);
  return graph.add(ops::kDequantize, {coded.codes, ops::filled(graph, DType::f32, unit, coded.scale),
                                      ops::filled(graph, coded.codes->dtype(), unit, coded.zero_point)});
}

/// Integers pass through floats on their way to a pool, and between ONNX's types and ours.
Node* see_through_cast(const Node& cast) {
  Node* x = cast.input(0);
  if (cast.dtype() == DType::f32 && is_code_type(x->dtype())) return dequantize({x, 1, 0});
  const std::optional coded = as_coded(*x);
  if (!coded) return nullptr;
  if (cast.dtype() == DType::f32) return dequantize(*coded);
  return cast.dtype() == coded->codes->dtype() && spans(*coded, cast.dtype()) ? coded->codes : nullptr;
}

/// Per-axis scales are transposed too, so that those of an NCHW input reach the first convolution.
Node* transpose_codes(const Node& transpose) {
  std::vector<Node*> inputs = transpose.input(0)->inputs;
  for (Node*& input : inputs) input = ops::transpose(input, transpose.integers("order"));
  return transpose.graph->add(ops::kDequantize, inputs);
}

Node* move_codes(const Node& node) {
  if (node.is(ops::kTranspose) && node.input(0)->is(ops::kDequantize)) return transpose_codes(node);
  std::vector<Node*> inputs = node.inputs;
  std::optional<Coded> shared;
  for (Node*& input : std::span(inputs).first(node.moved_inputs().size())) {
    const std::optional coded = as_coded(*input);
    if (!coded || (shared && !coded->has_scale_of(*shared))) return nullptr;
    shared = coded;
    input = coded->codes;
  }
  if (!shared) return nullptr;
  shared->codes = node.graph->add(*node.op, inputs, node.attributes);
  return ops::cast(dequantize(*shared), node.dtype());
}

/// A rounding with one constant scale. Import writes it as a division, and a quantize that multiplies by 1.
struct UniformRounding {
  double scale;
  Node* one;
  Node* zero_point;
};

Node* round_to_codes(Node* x, const UniformRounding& rounding) {
  if (const std::optional coded = as_coded(*x); coded && coded->scale == rounding.scale &&
                                                coded->codes->dtype() == rounding.zero_point->dtype() &&
                                                coded->zero_point == rounding.zero_point->uniform_value()) {
    return coded->codes;
  }
  // Rounding each part of a Concat straight into its place means that the floats are never joined.
  if (x->is(ops::kConcat) && x->readers == 1) {
    std::vector<Node*> parts = x->inputs;
    for (Node*& part : parts) part = round_to_codes(part, rounding);
    return ops::concat(parts, x->axis());
  }
  Node* scaled = rounding.scale == 1 ? x : ops::div(x, rounding.scale);
  return x->graph->add(ops::kQuantize, {scaled, rounding.one, rounding.zero_point});
}

Node* simplify_rounding(const Node& quantize) {
  Node* x = quantize.input(0);
  UniformRounding rounding{1, quantize.input(1), quantize.input(2)};
  if (rounding.one->uniform_value() != 1 || rounding.zero_point->size() != 1) return nullptr;
  if (x->is(Function::div) && x->input(0)->type == x->type && x->input(1)->uniform_value()) {
    rounding.scale = *x->input(1)->uniform_value();
    x = x->input(0);
  }
  return x->is(ops::kDequantize) || x->is(ops::kConcat) ? round_to_codes(x, rounding) : nullptr;
}

Node* use_codes(Node& node) {
  if (node.is(ops::kCast)) return see_through_cast(node);
  if (node.is(ops::kQuantize)) return simplify_rounding(node);
  return multiplies_codes(node) ? integer_conv(node) : move_codes(node);
}

}  // namespace

bool has_imported_scales(const Graph& graph) {
  return std::ranges::any_of(
      graph.nodes(), [](const Node* node) { return node->is(ops::kQuantize) || node->is(ops::kDequantize); });
}

void use_imported_scales(Graph& graph) {
  graph.rewrite(use_codes);
  graph.verify();
}

}  // namespace intaglio::quantize
