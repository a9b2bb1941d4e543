#include "quantize/apply.h"

#include "base/convert.h"
#include "ops/ops.h"
#include "quantize/scale_sharing.h"
#include "quantize/weights.h"

namespace intaglio::quantize {
namespace {

/// By node id: whether an integer kernel comes anywhere after the value.
std::vector<bool> find_values_before_kernels(const Graph& graph, const Structure& structure) {
  std::vector<bool> before_kernel(graph.nodes().size());
  for (auto node = graph.nodes().rbegin(); node != graph.nodes().rend(); ++node) {
    if (!before_kernel[(*node)->id] && !structure.kernels.contains((*node)->id)) continue;
    for (const Node* input : (*node)->inputs) before_kernel[input->id] = true;
  }
  return before_kernel;
}

/// Builds each value in every form that a reader might want, and leaves it to `prune` to drop the rest.
class Rebuild {
 public:
  Rebuild(const Graph& source, const Plan& plan)
      : source_(source), plan_(plan), forms_(source.nodes().size()) {}

  Graph run() {
    const std::vector<bool> before_kernel = find_values_before_kernels(source_, plan_.structure);
    for (const Node* node : source_.nodes()) {
      graph_.set_sources(node->sources);
      Forms& forms = forms_[node->id];
      const auto layout = plan_.structure.coded.find(node->id);
      const bool coded = layout != plan_.structure.coded.end();
      const bool moves_codes = coded && !moved_inputs(*node).empty();

      // On the way to another kernel, readers take the codes, so that the floats need not be stored. On the
      // way to an output nothing is rounded again, so they take the floats.
      forms.exact = forms.stored =
          compute(*node, before_kernel[node->id] && !moves_codes ? &Forms::stored : &Forms::exact);
      if (!coded) continue;
      const auto [steps, zero_points] = scale_operands(*node, layout->second);
      forms.codes = moves_codes
                        ? move_codes(*node)
                        : graph_.add(ops::kQuantize, {forms.exact, ops::div(1.0, steps), zero_points});
      forms.codes->name = node->name;
      if (!node->is_constant() && !node->is(kInput))
        forms.stored = graph_.add(ops::kDequantize, {forms.codes, steps, zero_points});
    }
    for (const auto& [name, value] : source_.outputs()) graph_.add_output(name, forms_[value->id].exact);
    graph_.prune();
    return std::move(graph_);
  }

 private:
  struct Forms {
    Node* exact = nullptr;
    Node* codes = nullptr;
    /// What its codes stand for, or else `exact`.
    Node* stored = nullptr;
  };

  [[nodiscard]] std::vector<Node*> inputs_of(const Node& node, Node* Forms::* form) const {
    std::vector<Node*> inputs = node.inputs;
    for (Node*& input : inputs) input = forms_[input->id].*form;
    return inputs;
  }

  Node* compute(const Node& node, Node* Forms::* form) {
    if (node.is(kInputLength)) return nullptr;  // it comes with its input
    if (node.is(kInput)) {
      Node* input = graph_.add_input(node.name, node.type, node.type.bounded_axes());
      for (size_t i = 0; i < node.inputs.size(); ++i)
        forms_[node.inputs[i]->id] = {.exact = input->inputs[i], .stored = input->inputs[i]};
      return input;
    }
    if (node.is_constant()) return graph_.add_constant(node.value);
    Node* result = plan_.structure.kernels.contains(node.id)
                       ? quantized_conv(node)
                       : graph_.add(*node.op, inputs_of(node, form), node.attributes);
    result->name = node.name;
    return result;
  }

  Node* move_codes(const Node& node) {
    std::vector<Node*> inputs = inputs_of(node, &Forms::stored);
    for (size_t i = 0; i < moved_inputs(node).size(); ++i) inputs[i] = forms_[node.inputs[i]->id].codes;
    return graph_.add(*node.op, inputs, node.attributes);
  }

  [[nodiscard]] std::vector<Scale> scales_of(const std::vector<int>& numbers) const {
    std::vector<Scale> scales(numbers.size());
    std::ranges::transform(numbers, scales.begin(), [&](int number) { return plan_.scales[number]; });
    return scales;
  }

  template <class T>
  Node* constant_of(const std::vector<Scale>& scales, T Scale::* field, DType dtype, const Shape& shape) {
    std::vector<T> values(scales.size());
    std::ranges::transform(scales, values.begin(), field);
    return graph_.add_constant(convert(Tensor(shape, values), dtype));
  }

  std::pair<Node*, Node*> scale_operands(const Node& node, const ScaleLayout& layout) {
    std::vector<Scale> scales = scales_of(layout.scales);
    Shape shape(node.rank(), 1);
    if (std::ranges::count(layout.scales, layout.scales[0]) == std::ssize(scales)) {
      scales.resize(1);
    } else {
      shape[layout.axis] = std::ssize(scales);
    }
    Node* steps = constant_of(scales, &Scale::step, DType::f32, shape);
    return {steps, constant_of(scales, &Scale::zero_point, plan_.codes, shape)};
  }

  Node* quantized_conv(const Node& conv) {
    const Node& input = *conv.input(0);
    const std::vector<Scale> scales =
        scales_of(scales_along(plan_.structure.coded.at(input.id), input, input.rank() - 1));
    QuantizedFilter filter = quantize_filter(conv, scales, plan_.codes);
    Attributes attributes = conv.attributes;
    attributes["chunk"] = filter.chunk;
    return graph_.add(
        ops::kQuantizedConv,
        {forms_[input.id].codes, graph_.add_constant(std::move(filter.weights)),
         graph_.add_constant(std::move(filter.biases)), graph_.add_constant(std::move(filter.multipliers)),
         constant_of(scales, &Scale::zero_point, plan_.codes, {std::ssize(scales)})},
        attributes);
  }

  const Graph& source_;
  const Plan& plan_;
  Graph graph_;
  std::vector<Forms> forms_;
};

}  // namespace

Graph apply_plan(const Graph& graph, const Plan& plan) { return Rebuild(graph, plan).run(); }

}  // namespace intaglio::quantize
