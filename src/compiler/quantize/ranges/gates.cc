#include "compiler/quantize/ranges/gates.h"

#include "compiler/ops/ops.h"
#include "compiler/quantize/ranges/channel_factors.h"
#include "compiler/quantize/ranges/weight_energies.h"
#include "compiler/quantize/structure/boundaries.h"

namespace intaglio::quantize {
namespace {

/// The layer whose rounded result the node gates. Null if the node is anything else.
Node* gated_layer(const Node& node) {
  if (!(node.is(Function::silu) || node.is(Function::hard_swish)) || !is_boundary(*node.input(0)))
    return nullptr;
  Node* layer = node.input(0)->input(0);
  return multiplies_codes(*layer) && layer->input(1)->rank() > 2 ? layer : nullptr;
}

std::set<size_t> gates_of(const Graph& graph, const std::set<size_t>& layers) {
  std::set<size_t> gates;
  for (const Node* node : graph.nodes()) {
    if (const Node* layer = gated_layer(*node); layer != nullptr && layers.contains(layer->id))
      gates.insert(node->id);
  }
  return gates;
}

/// By variable, the sum of the squares of the weights that read its channels.
std::map<int, double> reading_energies(const Graph& graph, ChannelFactors& factors) {
  std::map<int, double> energies;
  for (const Node* layer : graph.nodes()) {
    if (!multiplies_codes(*layer)) continue;
    const std::vector<double> own = energies_by_input(*layer);
    for (int64_t channel = 0; channel < std::ssize(own); ++channel) {
      if (const std::optional variable = factors.variable_of(*layer->input(0), channel))
        energies[*variable] += own[channel];
    }
  }
  return energies;
}

/// Those of `layers` that equalization would spare enough noise, if it passed all their gates. A channel's
/// size is taken to be that of the weights that compute it.
std::set<size_t> worth_separating(Graph& graph, const std::set<size_t>& layers) {
  // Each gate adds a few percent to the chip's time, which a smaller gain does not repay.
  constexpr double kLeastGain = 128;
  ChannelFactors factors(graph, gates_of(graph, layers));
  std::map<int, double> reading = reading_energies(graph, factors);
  std::set<size_t> chosen;
  for (const size_t id : layers) {
    const Node& layer = *graph.nodes()[id];
    const std::vector<double> sizes = energies_by_output(layer);
    const double largest = std::ranges::max(sizes);
    double shared_noise = 0;
    double own_noise = 0;
    for (int64_t channel = 0; channel < std::ssize(sizes); ++channel) {
      const double energy = reading[factors.variable_of(layer, channel).value_or(-1)];
      shared_noise += energy * largest;
      own_noise += energy * sizes[channel];
    }
    if (shared_noise > kLeastGain * own_noise) chosen.insert(id);
  }
  return chosen;
}

Node* with_own_gate(const Node& activation) {
  Graph& graph = *activation.graph;
  Node* layer = gated_layer(activation);
  const int64_t channels = layer->shape().back();
  const auto affine = [&](double slope, double offset) {
    Shape shape(layer->rank(), 1);
    shape[0] = channels;
    const Shape ones(layer->rank() - 2, 1);
    return ops::conv(layer, ops::filled(graph, DType::f32, shape, slope),
                     ops::filled(graph, DType::f32, {channels}, offset),
                     {.strides = ones, .dilations = ones, .pads = Shape(2 * ones.size())}, channels);
  };
  const auto rounded = [&](Node* value) { return graph.add(ops::kBoundary, {value}); };
  Node* gate = activation.is(Function::silu) ? ops::apply(Function::sigmoid, {rounded(affine(1, 0))})
                                             : ops::clamp(affine(1.0 / 6, 0.5), 0, 1);
  return ops::mul(activation.input(0), rounded(gate));
}

}  // namespace

std::set<size_t> find_gated_layers(const Graph& graph) {
  std::set<size_t> layers;
  for (const Node* node : graph.nodes()) {
    if (const Node* layer = gated_layer(*node)) layers.insert(layer->id);
  }
  return layers;
}

std::set<size_t> choose_gates_to_separate(Graph& graph) {
  std::set<size_t> layers = find_gated_layers(graph);
  // A gate that stays may hold the factors of another, as at a residual sum, so the choice is repeated.
  for (size_t count = 0; std::exchange(count, layers.size()) != layers.size();)
    layers = worth_separating(graph, layers);
  return layers;
}

void separate_gates(Graph& graph, const std::set<size_t>& layers) {
  const std::set<size_t> gates = gates_of(graph, layers);
  if (!gates.empty())
    graph.rewrite([&](Node& node) { return gates.contains(node.id) ? with_own_gate(node) : nullptr; });
}

}  // namespace intaglio::quantize
