#include "compiler/quantize/search/sensitivity.h"

#include <malloc.h>

#include <cmath>
#include <random>

#include "compiler/autodiff/gradient.h"
#include "compiler/ops/ops.h"
#include "compiler/quantize/coder.h"

namespace intaglio {
namespace {

/// A place where an error enters: a kernel's result, or what a coded value's other readers see.
struct Site {
  const Node* node;
  bool is_kernel;

  [[nodiscard]] const Node& coded() const { return is_kernel ? *node->input(0) : *node; }
};

std::string site_key(size_t site, Precision precision) {
  return text(site, ' ', quantize::name_of(precision));
}
std::string seed_key(size_t index) { return text("intaglio: seed ", index); }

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
  const quantize::Coder coder(structure, coding);
  const quantize::ScaleLayout& layout = structure.coded.at(site.coded().id);
  Node* codes = coder.encode(operand, layout);
  return site.is_kernel ? coder.multiply(codes, *site.node) : coder.decode(codes, layout);
}

/// The float graph, its backward pass, and beside each site the error that each coding makes there.
struct Probe {
  quantize::Rebuilt rebuilt;
  std::vector<Site> sites;
  /// The shapes of the inputs that take random signs, starting with those for the judged values.
  std::vector<Shape> seed_shapes;

  Probe(const Graph& graph, const quantize::Plan& plan, const quantize::Criteria& criteria)
      : rebuilt(quantize::rebuild_unrounded(graph, plan.structure)) {
    std::vector<Node*> places;
    for (const Node* node : graph.nodes()) {
      const quantize::Forms& forms = rebuilt.forms[node->id];
      if (plan.structure.kernels.contains(node->id))
        sites.push_back({node, true}), places.push_back(forms.exact);
      if (forms.stored != forms.exact) sites.push_back({node, false}), places.push_back(forms.stored);
    }
    const auto random_signs = [this](Node* like) {
      seed_shapes.push_back(like->shape());
      return add_input_like(*like, seed_key(seed_shapes.size() - 1));
    };
    std::vector<autodiff::Seed> seeds;
    for (const quantize::JudgedValue& value : criteria.values)
      seeds.push_back({rebuilt.forms[value.id].exact, random_signs(rebuilt.forms[value.id].exact)});
    autodiff::backpropagate(rebuilt.graph, seeds, places, random_signs, [&](size_t index, Node* gradient) {
      const Site& site = sites[index];
      Node* exact = recomputed_if_cheap(rebuilt.forms[site.node->id].exact);
      Node* operand = site.is_kernel ? rebuilt.forms[site.coded().id].exact : exact;
      for (const auto& [precision, coding] : plan.codings) {
        Node* error = ops::sub(rounded(site, operand, plan.structure, coding), exact);
        Node* effect = ops::with_rank(ops::mul(error, gradient), std::max<int64_t>(error->rank(), 1));
        rebuilt.graph.add_output(site_key(index, precision),
                                 ops::reduce(effect, effect->rank() - 1, Reduction::sum));
      }
    });
  }
};

/// The square of the whole sum would be unbiased, but very noisy. Errors far apart in an image are nearly
/// independent, so the squared sums of a few stretches estimate the same energy with less variance.
double energy_of(std::span<const float> effects) {
  constexpr size_t kStretches = 4;
  double energy = 0;
  for (size_t stretch = 0; stretch < kStretches; ++stretch) {
    double sum = 0;
    for (size_t i = effects.size() * stretch / kStretches; i < effects.size() * (stretch + 1) / kStretches;
         ++i)
      sum += std::isfinite(effects[i]) ? effects[i] : 0;
    energy += sum * sum;
  }
  return energy;
}

/// glibc keeps freed blocks of up to 32 MB, such as weights and their statistics, and cannot reuse them for
/// the runtime's arena.
void return_freed_memory() {
#ifdef __GLIBC__
  ::malloc_trim(0);
#endif
}

}  // namespace

std::map<Precision, Sensitivity> measure_sensitivity(const Graph& graph, const quantize::Plan& plan,
                                                     const Judge& judge) {
  constexpr size_t kSamples = 20;
  Probe probe(graph, plan, judge.criteria());
  const Model model = judge.build(std::move(probe.rebuilt));
  // The backward pass is the peak of a compilation's memory.
  return_freed_memory();
  Session session(model, judge.threads());
  std::map<std::string, double> sums;
  std::mt19937_64 random;
  double samples = 0;
  judge.for_each_sample("ranking the layers", kSamples, [&](const PassItem& item, TensorMap& sample) {
    for (size_t index = 0; index < probe.seed_shapes.size(); ++index) {
      Tensor seed(DType::f32, probe.seed_shapes[index]);
      for (float& sign : seed.values<float>()) sign = static_cast<float>(random() & 2) - 1;
      if (index < judge.criteria().values.size()) judge.weigh(index, item, sample, seed);
      sample[seed_key(index)] = std::move(seed);
    }
    for (const auto& [key, effects] : run_on(session, sample))
      sums[key] += energy_of(effects.values<float>());
    ++samples;
  });

  std::map<Precision, Sensitivity> result;
  for (const auto& [precision, coding] : plan.codings) {
    Sensitivity& sensitivity =
        result[precision] = {.groups = std::vector<double>(plan.structure.group_count)};
    for (size_t index = 0; index < probe.sites.size(); ++index) {
      const Site& site = probe.sites[index];
      const double error = sums[site_key(index, precision)] / samples;
      if (site.is_kernel) sensitivity.layers[site.node->id] = error;
      sensitivity.groups[plan.structure.group_of(site.coded())] += error;
    }
  }
  return result;
}

}  // namespace intaglio
