#include "compiler/quantize/search/sensitivity.h"

#include "compiler/ops/ops.h"
#include "compiler/quantize/coder.h"
#include "compiler/quantize/search/projection.h"

namespace intaglio {
namespace {

/// A place where an error enters: a kernel's or an attention's result, or what a coded value's other readers
/// see.
struct Site {
  const Node* node;
  bool is_kernel = false;
  std::optional<ops::AttentionPattern> attention;

  [[nodiscard]] const Node& coded() const { return is_kernel ? *node->input(0) : *node; }
  [[nodiscard]] int group(const quantize::Structure& structure) const {
    return attention ? structure.attention_groups.at(node->id) : structure.group_of(coded());
  }
};

std::string site_key(size_t site, Precision precision) {
  return text(site, ' ', quantize::name_of(precision));
}

/// The backward pass keeps the factors of a product anyway, so the product need not be kept beside them.
Node* recomputed_if_cheap(Node* value) {
  Node* source = value;
  while (source->is(Function::identity)) source = source->input(0);
  const bool is_product =
      source->is(Function::mul) && std::ranges::none_of(source->inputs, &Node::is_constant);
  return is_product ? ops::mul(source->input(0), source->input(1)) : value;
}

/// The site's value as one coding would give it, computed from the unrounded `operand`.
Node* rounded(const Site& site, Node* operand, const quantize::Structure& structure,
              const quantize::Coding& coding) {
  operand->graph->set_sources(site.node->sources);
  quantize::IntegerCoder coder(structure, coding);
  const quantize::ScaleLayout& layout = structure.coded.at(site.coded().id);
  Node* codes = coder.encode(operand, layout);
  return site.is_kernel ? coder.multiply(codes, *site.node) : coder.decode(codes, layout);
}

/// The float graph, its backward pass, and beside each site the error that each coding makes there.
struct Probe {
  quantize::Rebuilt rebuilt;
  std::vector<Site> sites;
  SignInputs signs;

  Probe(const Graph& graph, const quantize::Plan& plan, const quantize::Criteria& criteria)
      : rebuilt(quantize::rebuild_unrounded(graph, plan.structure)) {
    std::vector<Node*> places;
    for (const Node* node : graph.nodes()) {
      const quantize::Forms& forms = rebuilt.forms[node->id];
      if (plan.structure.kernels.contains(node->id))
        sites.push_back({node, true}), places.push_back(forms.exact);
      if (const std::optional attention = quantize::quantizable_attention(*node);
          attention && plan.structure.attention_groups.contains(node->id))
        sites.push_back({node, false, attention}), places.push_back(forms.exact);
      if (forms.stored != forms.exact) sites.push_back({node, false}), places.push_back(forms.stored);
    }
    const std::vector seeds = signs.seed(rebuilt, criteria);
    autodiff::backpropagate(rebuilt.graph, seeds, places, signs.adder(), [&](size_t index, Node* gradient) {
      const Site& site = sites[index];
      Node* exact = recomputed_if_cheap(rebuilt.forms[site.node->id].exact);
      if (site.attention) {
        Node* quantized = site.attention->add_quantized(
            quantize::forms_of(site.attention->inputs, rebuilt.forms, &quantize::Forms::exact));
        add_projection(site_key(index, Precision::int8), ops::sub(quantized, exact), gradient);
        return gradient;
      }
      Node* operand = site.is_kernel ? rebuilt.forms[site.coded().id].exact : exact;
      for (const auto& [precision, coding] : plan.codings) {
        Node* error = ops::sub(rounded(site, operand, plan.structure, coding), exact);
        add_projection(site_key(index, precision), error, gradient);
      }
      return gradient;
    });
  }
};

}  // namespace

std::map<Precision, Sensitivity> measure_sensitivity(const Graph& graph, const quantize::Plan& plan,
                                                     const Judge& judge) {
  constexpr size_t kSamples = 20;
  Probe probe(graph, plan, judge.criteria());
  std::map<std::string, double> errors = measure_projections(std::move(probe.rebuilt), std::move(probe.signs),
                                                             judge, "ranking the layers", kSamples);

  std::map<Precision, Sensitivity> result;
  for (const auto& [precision, coding] : plan.codings) {
    Sensitivity& sensitivity =
        result[precision] = {.groups = std::vector<double>(plan.structure.group_count)};
    for (size_t index = 0; index < probe.sites.size(); ++index) {
      const Site& site = probe.sites[index];
      const double error = errors[site_key(index, precision)];
      if (site.is_kernel || site.attention) sensitivity.layers[site.node->id] = error;
      sensitivity.groups[site.group(plan.structure)] += error;
    }
  }
  return result;
}

}  // namespace intaglio
