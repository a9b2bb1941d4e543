#include "compiler/quantize/learn/simulation.h"

#include "compiler/ops/ops.h"
#include "compiler/quantize/structure/exact_paths.h"

namespace intaglio::quantize {
namespace {

class MarkingCoder final : public Coder {
 public:
  MarkingCoder(const Coding& coding, std::vector<RoundingSite>& sites, const Simulation::SiteHook& site_hook,
               const Simulation::KernelHook& kernel_hook)
      : coding_(coding), sites_(sites), site_hook_(site_hook), kernel_hook_(kernel_hook) {}

  Node* encode(Node* floats, const ScaleLayout& layout) override {
    const auto is_free = [&](int number) { return coding_.params[number].is_learnable; };
    if (floats->is_constant() || std::ranges::none_of(layout.scales, is_free)) return floats;
    RoundingSite site{.shape = layout.broadcast_shape(floats->rank()), .scales = layout.scales};
    site.scales.resize(element_count(site.shape));
    if (site_hook_) site_hook_(*floats->graph, site.shape);
    return sites_.emplace_back(std::move(site)).marker = ops::apply(Function::identity, {floats});
  }

  Node* decode(Node* codes, const ScaleLayout& /*layout*/) override { return codes; }

  Node* multiply(Node* codes, const Node& kernel) override {
    if (kernel_hook_) return kernel_hook_(kernel, codes);
    Graph& graph = *codes->graph;
    return graph.add(
        *kernel.op,
        {codes, graph.add_constant(kernel.input(1)->value), graph.add_constant(kernel.input(2)->value)},
        kernel.attributes);
  }

 private:
  const Coding& coding_;
  std::vector<RoundingSite>& sites_;
  const Simulation::SiteHook& site_hook_;
  const Simulation::KernelHook& kernel_hook_;
};

}  // namespace

Node* Levels::round(Node* x) const {
  Node* within = ops::min(ops::max(x, lowest), highest);
  return ops::mul(ops::apply(Function::round, {ops::div(within, scale)}), scale);
}

std::array<Tensor, 3> RoundingSite::levels(std::span<const Range> ranges, const QuantizedType& codes,
                                           bool symmetric) const {
  std::array<std::vector<float>, 3> values;
  for (const int number : scales) {
    const QuantParams params = params_covering(ranges[number], codes, symmetric);
    values[0].push_back(static_cast<float>(codes.min - params.zero_point) * params.scale);
    values[1].push_back(static_cast<float>(codes.max - params.zero_point) * params.scale);
    values[2].push_back(params.scale);
  }
  return {Tensor(shape, values[0]), Tensor(shape, values[1]), Tensor(shape, values[2])};
}

Simulation::Simulation(const Graph& graph, const Plan& plan, Precision precision, const SiteHook& site_hook,
                       const KernelHook& kernel_hook) {
  const Coding& coding = plan.codings.at(precision);
  MarkingCoder coder(coding, sites, site_hook, kernel_hook);
  rebuilt = rebuild(graph, plan.structure,
                    [&](const Node& value) { return plan.coding_of(value) == &coding ? &coder : nullptr; });
  const std::vector<Destination> destinations = find_destinations(graph);
  std::set<const Node*> narrowly_read;
  for (const size_t id : plan.structure.rounded) {
    if (destinations[id] != Destination::ordinary) narrowly_read.insert(rebuilt.forms[id].codes);
  }
  for (RoundingSite& site : sites) site.has_narrow_reader = narrowly_read.contains(site.marker);
}

std::vector<Node*> Simulation::markers() const {
  std::vector<Node*> found(sites.size());
  std::ranges::transform(sites, found.begin(), &RoundingSite::marker);
  return found;
}

}  // namespace intaglio::quantize
