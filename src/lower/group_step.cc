#include "lower/group_step.h"

#include "base/convert.h"
#include "lower/views.h"
#include "ops/ops.h"

namespace intaglio::lower {
namespace {

Tensor ones(const Shape& shape) { return {shape, std::vector<float>(element_count(shape), 1)}; }

class FormulaBuilder {
 public:
  FormulaBuilder(Emitter& emitter, const Node& root) : emitter_(emitter), root_(root) {}

  Formula build(const Group& group) {
    if (group.kernel != nullptr) add_term(*group.kernel, {.kind = Term::Kind::result});
    for (const Node* node : group.pointwise) compute(*node);
    if (group.kernel == &root_ && root_.dtype() != DType::f32) {
      // A maximum of codes leaves its kernel as whole floats, which a step of 1 turns back into the same
      // codes.
      const Shape unit(root_.rank(), 1);
      const uint16_t step = operand(emitter_.constant(ones(unit)));
      add_term(root_, {.kind = Term::Kind::quantize,
                       .arguments = {0, step, operand(emitter_.constant({root_.dtype(), unit}))}});
    }
    return std::move(formula_);
  }

 private:
  uint16_t add_term(const Node& node, const Term& term) {
    formula_.terms.push_back(term);
    return terms_[&node] = formula_.terms.size() - 1;
  }

  uint16_t operand(const View& view) {
    formula_.operands.push_back(broadcast(view, root_.shape()));
    return formula_.operands.size() - 1;
  }

  uint16_t operand(const Node* value) {
    const View view = emitter_.view(value);
    return operand(!view.strides.empty() && view.strides.back() == 0 ? view : emitter_.rows(value));
  }

  uint16_t term_for(const Node* value) {
    if (const auto found = terms_.find(value); found != terms_.end()) return found->second;
    if (value->is(ops::kDequantize)) return compute(*value);
    return add_term(*value, {.kind = Term::Kind::load, .arguments = {operand(value)}});
  }

  uint16_t compute(const Node& node) {
    Term term;
    if (node.op->function) {
      term = {
          .kind = Term::Kind::apply, .function = *node.op->function, .parameters = ops::parameters_of(node)};
      for (size_t i = 0; i < node.inputs.size(); ++i) term.arguments[i] = term_for(node.inputs[i]);
    } else {
      const bool rounds = node.is(ops::kQuantize);
      term = {.kind = rounds ? Term::Kind::quantize : Term::Kind::dequantize,
              .arguments = {rounds ? term_for(node.input(0)) : operand(node.input(0)), operand(node.input(1)),
                            operand(node.input(2))}};
    }
    return add_term(node, term);
  }

  Emitter& emitter_;
  const Node& root_;
  Formula formula_;
  std::map<const Node*, uint16_t> terms_;
};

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
  parameters["groups"] = {conv.integer("groups")};

  const bool slides = ops::is_depthwise(conv) && chunk == 0 && outputs > 1;
  if (!slides) parameters["chunk"] = {chunk};
  const std::string_view dense_name = weights.rank() == 2 ? "matmul" : "conv";
  Step& step = emitter.emit(conv, slides ? "depthwise" : "conv", inputs, output, parameters,
                            slides ? "depthwise_conv" : dense_name);
  step.multiply_adds = conv.size() * (weights.size() / std::max<int64_t>(outputs, 1));
  return step;
}

Step& emit_pool(Emitter& emitter, const Node& pool, const View& output) {
  Parameters parameters = window_parameters(pool);
  parameters["kernel"] = pool.integers("kernel");
  parameters["reduction"] = {pool.integer("reduction")};
  const bool sums = pool.integer("reduction") == static_cast<int64_t>(Reduction::sum);
  return emitter.emit(pool, "pool", {emitter.rows(pool.input(0))}, output, parameters,
                      sums ? "sum_pool" : "max_pool");
}

Step& emit_matmul(Emitter& emitter, const Node& product, const View& output) {
  const auto with_batch = [&](const View& matrices) {
    Shape shape = product.shape();
    std::copy(matrices.shape.end() - 2, matrices.shape.end(), shape.end() - 2);
    return broadcast(matrices, shape);
  };
  Step& step = emitter.emit(
      product, "matmul",
      {with_batch(emitter.rows(product.input(0))), with_batch(emitter.view(product.input(1)))}, output);
  step.multiply_adds = product.size() * product.input(0)->shape().back();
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
  Step& step = emitter.emit(root, "pointwise", {}, output, {}, formula_name(formula));
  for (const Term& term : formula.terms) {
    if (term.kind == Term::Kind::dequantize)
      step.precision = precision_name(formula.operands[term.arguments[0]].dtype);
  }
  return step;
}

}  // namespace

void emit_group(Emitter& emitter, const Node& root, const Group& group) {
  Formula formula = FormulaBuilder(emitter, root).build(group);
  const View output = emitter.destination(root);
  Step* step = nullptr;
  if (group.kernel == nullptr) {
    step = &emit_formula(emitter, root, formula, output);
  } else if (group.kernel->is(ops::kMatMul)) {
    step = &emit_matmul(emitter, *group.kernel, output);
  } else {
    step = &(group.kernel->is(ops::kPool) ? emit_pool : emit_conv)(emitter, *group.kernel, output);
  }
  step->formula = std::move(formula);

  Node merged{.sources = group.kernel == nullptr ? std::vector<std::string>() : group.kernel->sources};
  for (const Node* node : group.pointwise) merged.add_sources(*node);
  step->sources = std::move(merged.sources);
}

}  // namespace intaglio::lower
