#include "compiler/quantize/apply.h"

#include "compiler/ops/ops.h"
#include "compiler/quantize/structure/boundaries.h"

namespace intaglio::quantize {
namespace {

class Rebuilder {
 public:
  /// Without `coder_for`, the rebuilder only marks the roundings with identities.
  /// Without `plan`, attention stays in float.
  Rebuilder(const Structure& structure, CoderChoice coder_for, const Plan* plan = nullptr)
      : structure_(structure), coder_for_(std::move(coder_for)), plan_(plan) {}

  Rebuilt run(const Graph& source) {
    forms_.resize(source.nodes().size());
    std::set<const Node*> before_boundaries;
    for (const Node* node : source.nodes()) {
      if (is_boundary(*node)) before_boundaries.insert(node->input(0));
    }
    for (const Node* node : source.nodes()) {
      graph_.set_sources(node->sources);
      Forms& forms = forms_[node->id];
      forms.exact = forms.stored = compute(*node);
      const auto layout = structure_.coded.find(node->id);
      if (layout == structure_.coded.end()) continue;
      // Constants and inputs exist as floats anyway, so their other readers need not see them rounded.
      const bool is_given = node->is_constant() || (node->is(kInput) && !before_boundaries.contains(node));
      if (!coder_for_ && !is_given) forms.stored = ops::apply(Function::identity, {forms.exact});

      Coder* coder = coder_for(*node);
      if (coder == nullptr) continue;
      forms.codes = node->moved_inputs().empty() ? coder->encode(forms.exact, layout->second)
                                                 : move_codes(*node, *coder);
      forms.codes->name = node->name;
      if (!is_given) forms.stored = coder->decode(forms.codes, layout->second);
    }
    return {std::move(graph_), std::move(forms_)};
  }

 private:
  [[nodiscard]] Coder* coder_for(const Node& value) const { return coder_for_ ? coder_for_(value) : nullptr; }

  Node* compute(const Node& node) {
    if (node.is(kInputLength)) return nullptr;  // A length is added with its input.
    if (node.is(kInput)) {
      Node* input = graph_.add_input(node.name, node.type, node.type.bounded_axes());
      for (size_t i = 0; i < node.inputs.size(); ++i)
        forms_[node.inputs[i]->id] = {.exact = input->inputs[i], .stored = input->inputs[i]};
      return input;
    }
    if (node.is_constant()) return graph_.add_constant(node.value);
    Coder* coder = structure_.kernels.contains(node.id) ? coder_for(*node.input(0)) : nullptr;
    Node* Forms::* form = structure_.reads_rounded[node.id] ? &Forms::stored : &Forms::exact;
    Node* result = nullptr;
    if (coder != nullptr) {
      result = coder->multiply(forms_[node.input(0)->id].codes, node);
    } else if (const std::optional attention = int8_attention(node)) {
      result = attention->add_quantized(forms_of(attention->inputs, forms_, form));
    } else {
      result = graph_.add(*node.op, forms_of(node.inputs, forms_, form), node.attributes);
    }
    result->name = node.name;
    return result;
  }

  [[nodiscard]] std::optional<ops::AttentionPattern> int8_attention(const Node& product) const {
    if (plan_ == nullptr || plan_->precision_of_layer(product) != Precision::int8) return {};
    return quantizable_attention(product);
  }

  Node* move_codes(const Node& node, Coder& coder) {
    std::vector<Node*> inputs = forms_of(node.inputs, forms_, &Forms::stored);
    for (size_t i = 0; i < node.moved_inputs().size(); ++i) {
      const auto rescale = structure_.rescales.find({node.id, i});
      inputs[i] = rescale == structure_.rescales.end() ? forms_[node.inputs[i]->id].codes
                                                       : coder.encode(inputs[i], {-1, {rescale->second}});
    }
    return graph_.add(*node.op, inputs, node.attributes);
  }

  const Structure& structure_;
  CoderChoice coder_for_;
  const Plan* plan_;
  Graph graph_;
  std::vector<Forms> forms_;
};

}  // namespace

std::vector<Node*> forms_of(std::vector<Node*> values, std::span<const Forms> forms, Node* Forms::* form) {
  for (Node*& value : values) value = forms[value->id].*form;
  return values;
}

Rebuilt rebuild(const Graph& graph, const Structure& structure, CoderChoice coder_for) {
  return Rebuilder(structure, std::move(coder_for)).run(graph);
}

Rebuilt rebuild(const Graph& graph, const Plan& plan) {
  std::map<const Coding*, IntegerCoder> coders;
  const auto coder_for = [&](const Node& value) {
    const Coding* coding = plan.coding_of(value);
    return coding == nullptr ? nullptr : &coders.try_emplace(coding, plan.structure, *coding).first->second;
  };
  return Rebuilder(plan.structure, coder_for, &plan).run(graph);
}

Rebuilt rebuild_unrounded(const Graph& graph, const Structure& structure) {
  return rebuild(graph, structure, nullptr);
}

Graph apply_plan(const Graph& graph, const Plan& plan) {
  Rebuilt rebuilt = rebuild(graph, plan);
  for (const auto& [name, value] : graph.outputs())
    rebuilt.graph.add_output(name, rebuilt.forms[value->id].exact);
  rebuilt.graph.prune();
  return std::move(rebuilt.graph);
}

}  // namespace intaglio::quantize
