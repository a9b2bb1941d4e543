#include "compiler/lower/group_step.h"

#include "compiler/lower/epilogue.h"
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
  View output = emitter.buffer(input.dtype, shape);
  output.lengths = input.lengths;
  emitter.emit(node, "gather", {input, emitter.constant({{shape.back()}, channels})}, output,
               {{"axis", {std::ssize(shape) - 1}}});
  return output;
}

Parameters window_parameters(const Node& node) {
  const ops::Window window = ops::Window::of(node);
  if (window.rank() == 0) return {};
  return {{"strides", window.strides},
          {"dilations", window.dilations},
          {"pads", {window.pads.begin(), window.pads.begin() + window.rank()}}};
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
  Parameters parameters = window_parameters(conv);
  const int64_t groups = conv.integer("groups");
  parameters["groups"] = {groups};

  // A few channels of codes do better in a dense kernel, which can take several pixels in a vector.
  const bool slides = weights.rank() > 2 && weights.shape().back() == 1 && chunk == 0 && groups > 1 &&
                      outputs >= (quantized ? std::max<int64_t>(groups, 5) : groups) && outputs < 16 * groups;
  if (slides && outputs > groups) {
    // With a copy of its channel for each output, it is depthwise.
    Shape sources = iota(outputs);
    for (int64_t& source : sources) source /= outputs / groups;
    inputs.front() = gather_channels(emitter, conv, inputs.front(), sources);
    inputs.back() =
        emitter.constant(quantized ? picked(*conv.input(4)->value, sources) : Tensor(DType::f32, {outputs}));
    parameters["groups"] = {outputs};
  }
  if (!slides) parameters["chunk"] = {chunk};
  const std::string_view dense_name = weights.rank() == 2 ? "matmul" : "conv";
  Step& step = emitter.emit(conv, slides ? "depthwise" : "conv", inputs, output, parameters,
                            slides ? "depthwise_conv" : dense_name);
  step.multiply_adds = ops::multiply_adds(conv);
  return step;
}

Step& emit_pool(Emitter& emitter, const Node& pool, const View& output) {
  Parameters parameters = window_parameters(pool);
  parameters["kernel"] = pool.integers("kernel");
  parameters["reduction"] = {pool.integer("reduction")};
  const bool sums = ops::reduction_of(pool) == Reduction::sum;
  return emitter.emit(pool, "pool", {emitter.rows(pool.input(0))}, output, parameters,
                      sums ? "sum_pool" : "max_pool");
}

Step& emit_resample(Emitter& emitter, const Node& node, const View& output) {
  return emitter.emit(node, "resample",
                      {emitter.rows(node.input(0)), emitter.dense_constant(node.input(1)),
                       emitter.dense_constant(node.input(2))},
                      output, {{"axis", {node.axis()}}});
}

View with_batch(const View& matrices, const Node& product) {
  Shape shape = product.shape();
  std::copy(matrices.shape.end() - 2, matrices.shape.end(), shape.end() - 2);
  return broadcast(matrices, shape);
}

Step& emit_matmul(Emitter& emitter, const Node& product, const View& output) {
  Step& step = emitter.emit(product, "matmul",
                            {with_batch(emitter.rows(product.input(0)), product),
                             with_batch(emitter.view(product.input(1)), product)},
                            output);
  step.multiply_adds = ops::multiply_adds(product);
  return step;
}

Step& emit_attention(Emitter& emitter, const Attention& attention, const Node& product, const View& output) {
  const Node* scores = attention.scores;
  std::vector<View> inputs = {with_batch(emitter.rows(scores->input(0)), product),
                              with_batch(emitter.view(scores->input(1)), product),
                              with_batch(emitter.view(product.input(1)), product)};
  Shape functions;
  for (const Node* node : attention.adjustments) {
    inputs.push_back(
        broadcast(rows_or_repeats(emitter, node->input(node->input(0) == scores ? 1 : 0)), node->shape()));
    functions.push_back(static_cast<int64_t>(*node->op->function));
    scores = node;
  }
  Step& step = emitter.emit(product, "attention", inputs, output, {{"functions", functions}});
  step.multiply_adds = ops::multiply_adds(*attention.scores) + ops::multiply_adds(product);
  return step;
}

/// What people would call a step that is only a formula.
std::string formula_name(const Formula& formula) {
  std::vector<std::string_view> functions;
  for (const Term& term : formula.terms) {
    const std::string_view name = traits_of(term.function).name;
    if (term.kind == Term::Kind::apply && std::ranges::count(functions, name) == 0) functions.push_back(name);
  }
  if (!functions.empty()) return join(functions, "+");
  if (formula.terms.front().kind != Term::Kind::dequantize) return "quantize";
  return formula.terms.back().kind == Term::Kind::quantize ? "requantize" : "dequantize";
}

Step& emit_formula(Emitter& emitter, const Node& root, const Formula& formula, const View& output) {
  const Shape& shape = formula.operands.front().shape;
  Step& step = emitter.emit(root, "pointwise", {}, shape == output.shape ? output : *reshaped(output, shape),
                            {}, formula_name(formula));
  for (const Term& term : formula.terms) {
    if (term.kind == Term::Kind::dequantize)
      step.precision = precision_name(formula.operands[term.arguments[0]].dtype);
  }
  return step;
}

}  // namespace

void emit_group(Emitter& emitter, const Node& root, const Group& group) {
  Formula formula = formula_of(emitter, root, group);
  const View output = emitter.destination(root);
  Step* step = nullptr;
  if (group.kernel == nullptr) {
    step = &emit_formula(emitter, root, formula, output);
  } else if (group.attention) {
    step = &emit_attention(emitter, *group.attention, *group.kernel, output);
  } else if (group.kernel->is(ops::kMatMul)) {
    step = &emit_matmul(emitter, *group.kernel, output);
  } else if (group.kernel->is(ops::kResample)) {
    step = &emit_resample(emitter, *group.kernel, output);
  } else {
    step = &(group.kernel->is(ops::kPool) ? emit_pool : emit_conv)(emitter, *group.kernel, output);
  }
  step->formula = std::move(formula);

  Node merged;
  if (group.attention) {
    merged.add_sources(*group.attention->scores);
    for (const Node* node : group.attention->adjustments) merged.add_sources(*node);
    merged.add_sources(*group.attention->softmax);
  }
  if (group.kernel != nullptr) merged.add_sources(*group.kernel);
  for (const Node* node : group.pointwise) merged.add_sources(*node);
  step->sources = std::move(merged.sources);
}

}  // namespace intaglio::lower
