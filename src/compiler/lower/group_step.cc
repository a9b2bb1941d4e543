#include "compiler/lower/epilogue.h"
#include "compiler/lower/lower.h"
#include "compiler/lower/views.h"
#include "compiler/ops/ops.h"
#include "support/convert.h"
#include "support/shape.h"

namespace intaglio::lower {
namespace {

Tensor ones(const Shape& shape) { return {shape, std::vector<float>(element_count(shape), 1)}; }

Tensor picked(const Tensor& list, const Shape& indices) {
  const Shape values = to_vector<int64_t>(list);
  Shape picks;
  for (const int64_t index : indices) picks.push_back(values[index]);
  return convert({{std::ssize(picks)}, picks}, list.dtype());
}

View gather_channels(Emitter& emitter, const Node& node, const View& input, const Shape& channels) {
  Shape shape = input.shape;
  shape.back() = std::ssize(channels);
  const View output = emitter.buffer(input.dtype, {.shape = shape, .lengths = input.lengths});
  emitter.emit(node, steps::Gather{{{}, std::ssize(shape) - 1}},
               {input, emitter.constant({{shape.back()}, channels})}, output);
  return output;
}

steps::Windowed window_of(Emitter& emitter, const Node& node) {
  const ops::Window window = ops::Window::of(node);
  for (int64_t axis = 0; axis < window.rank(); ++axis) {
    if (const Dim input = node.input(0)->type.dim(axis + 1); ops::least_of(input) < window.least_input(axis))
      emitter.slots().add_rule(node, input, {window.least_input(axis)}, true);
  }
  if (window.rank() == 0) return {};
  return {{}, window.strides, window.dilations, {window.pads.begin(), window.pads.begin() + window.rank()}};
}

Step& emit_conv(Emitter& emitter, const Node& conv, const View& output) {
  const Node& weights = *conv.input(1);
  const int64_t outputs = weights.shape().front();
  const bool quantized = conv.is(ops::kQuantizedConv);
  const int64_t chunk = quantized ? conv.integer("chunk") : 0;
  std::vector<View> inputs = {
      emitter.rows(conv.input(0)), emitter.dense_constant(&weights), emitter.dense_constant(conv.input(2)),
      quantized ? emitter.dense_constant(conv.input(3)) : emitter.constant(ones({outputs})),
      quantized ? emitter.dense_constant(conv.input(4))
                : emitter.constant({DType::f32, {conv.input(0)->shape().back()}})};
  const int64_t groups = conv.integer("groups");

  // A few quantized channels run faster in the dense kernel, which can take several pixels in a vector.
  const bool slides = weights.rank() > 2 && weights.shape().back() == 1 && chunk == 0 && groups > 1 &&
                      outputs >= (quantized ? std::max<int64_t>(groups, 5) : groups) && outputs < 16 * groups;
  if (slides && outputs > groups) {
    // With a copy of its input channel for each output, the convolution is depthwise.
    Shape sources = iota(outputs);
    for (int64_t& source : sources) source /= outputs / groups;
    inputs.front() = gather_channels(emitter, conv, inputs.front(), sources);
    inputs.back() =
        emitter.constant(quantized ? picked(*conv.input(4)->value, sources) : Tensor(DType::f32, {outputs}));
  }
  return slides ? emitter.emit(conv, steps::Depthwise{{window_of(emitter, conv), outputs}}, inputs, output,
                               "depthwise_conv")
                : emitter.emit(conv, steps::Conv{{window_of(emitter, conv), groups}, chunk}, inputs, output,
                               weights.rank() == 2 ? "matmul" : "conv");
}

Step& emit_pool(Emitter& emitter, const Node& pool, const View& output) {
  const steps::Pool kind{window_of(emitter, pool), pool.integers("kernel"), ops::reduction_of(pool)};
  return emitter.emit(pool, kind, {emitter.rows(pool.input(0))}, output,
                      kind.reduction == Reduction::sum ? "sum_pool" : "max_pool");
}

Step& emit_resample(Emitter& emitter, const Node& node, const View& output) {
  const auto table = [&](const Node* value) {
    return value->is_constant() ? emitter.dense_constant(value) : emitter.rows(value);
  };
  return emitter.emit(node, steps::Resample{{{}, node.axis()}},
                      {emitter.rows(node.input(0)), table(node.input(1)), table(node.input(2))}, output);
}

View with_batch(const Emitter& emitter, const View& matrices, const Node& product, size_t input) {
  Type type = product.type;
  for (const int64_t axis : {type.rank() - 2, type.rank() - 1})
    type = type.with(axis, product.input(input)->type.dim(axis));
  return emitter.spread(matrices, type);
}

Step& emit_matmul(Emitter& emitter, const Node& product, const View& output) {
  return emitter.emit(product, steps::MatMul(),
                      {with_batch(emitter, emitter.rows(product.input(0)), product, 0),
                       with_batch(emitter, emitter.view(product.input(1)), product, 1)},
                      output);
}

Step& emit_attention(Emitter& emitter, const Node& node, const View& output) {
  std::vector<View> inputs = {with_batch(emitter, emitter.rows(node.input(0)), node, 0),
                              with_batch(emitter, emitter.view(node.input(1)), node, 1),
                              with_batch(emitter, emitter.view(node.input(2)), node, 2)};
  const Type scores = node.type.with(node.rank() - 1, node.input(1)->type.dim(node.rank() - 1));
  for (const Node* operand : std::span(node.inputs).subspan(3))
    inputs.push_back(emitter.spread(rows_or_repeats(emitter, operand), scores));
  const steps::Attention plain{{}, node.integers("functions")};
  const int64_t guarded = node.integer("guarded");
  if (node.is(ops::kAttention))
    return emitter.emit(node, guarded != 0 ? StepKind(steps::GuardedAttention{plain}) : plain, inputs,
                        output);
  Step& step = emitter.emit(node, steps::QuantizedAttention{plain, guarded}, inputs, output);
  step.precision = precision_name(DType::u8);
  return step;
}

Step& emit_standardize(Emitter& emitter, const Node& node, const View& output) {
  const Tensor epsilon(Shape(), std::vector<float>{node.real("epsilon")});
  return emitter.emit(node, steps::Standardize(), {emitter.rows(node.input(0)), emitter.constant(epsilon)},
                      output);
}

Step& emit_kernel(Emitter& emitter, const Node& node, const View& output) {
  if (ops::is_attention(node)) return emit_attention(emitter, node, output);
  if (node.is(ops::kStandardize)) return emit_standardize(emitter, node, output);
  if (node.is(ops::kMatMul)) return emit_matmul(emitter, node, output);
  if (node.is(ops::kResample)) return emit_resample(emitter, node, output);
  return node.is(ops::kPool) ? emit_pool(emitter, node, output) : emit_conv(emitter, node, output);
}

/// The display name of a step that is only an epilogue.
std::string epilogue_name(const Epilogue& epilogue) {
  std::vector<std::string_view> functions;
  for (const Term& term : epilogue.terms) {
    const std::string_view name = traits_of(term.function).name;
    if (term.kind == Term::Kind::apply && std::ranges::count(functions, name) == 0) functions.push_back(name);
  }
  if (!functions.empty()) return join(functions, "+");
  if (epilogue.terms.front().kind != Term::Kind::dequantize) return "quantize";
  return epilogue.terms.back().kind == Term::Kind::quantize ? "requantize" : "dequantize";
}

Step& emit_epilogue(Emitter& emitter, const Node& root, const Epilogue& epilogue, const View& output) {
  const View& first = epilogue.operands.front();
  Step& step = emitter.emit(root, steps::Pointwise(), {},
                            first.shape == output.shape ? output : *emitter.reshaped(output, first),
                            epilogue_name(epilogue));
  for (const Term& term : epilogue.terms) {
    if (term.kind == Term::Kind::dequantize)
      step.precision = precision_name(epilogue.operands[term.arguments[0]].dtype);
  }
  return step;
}

}  // namespace

void emit_group(Emitter& emitter, const Node& root, const Group& group) {
  Epilogue epilogue = epilogue_of(emitter, root, group);
  const View output = emitter.destination(root);
  Step& step = group.kernel != nullptr ? emit_kernel(emitter, *group.kernel, output)
                                       : emit_epilogue(emitter, root, epilogue, output);
  step.epilogue = std::move(epilogue);
  if (group.kernel != nullptr) step.multiply_adds = ops::multiply_adds(*group.kernel);

  Node merged;
  if (group.kernel != nullptr) merged.add_sources(*group.kernel);
  for (const Node* node : group.pointwise) merged.add_sources(*node);
  step.sources = std::move(merged.sources);
}

}  // namespace intaglio::lower
