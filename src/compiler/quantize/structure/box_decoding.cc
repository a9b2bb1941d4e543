#include "compiler/quantize/structure/box_decoding.h"

#include <ranges>

#include "compiler/ops/ops.h"
#include "compiler/quantize/structure/boundaries.h"

namespace intaglio::quantize {
namespace {

/// A bias varies along one axis. A grid has an x and a y for each of its cells.
bool is_grid(const Node& value) {
  return value.is_constant() && !value.uniform_value() && value.rank() > 1 &&
         value.size() > std::ranges::max(value.shape());
}

std::vector<bool> find_values_before_layers(const Graph& graph) {
  std::vector<bool> is_before(graph.nodes().size());
  for (const Node* node : std::views::reverse(graph.nodes())) {
    if (!is_before[node->id] && !node->is(ops::kConv) && !node->is(ops::kMatMul)) continue;
    for (const Node* input : node->inputs) is_before[input->id] = true;
  }
  return is_before;
}

}  // namespace

std::vector<Pin> pins_for_box_decoding(const Graph& graph) {
  const std::vector<bool> is_before_layer = find_values_before_layers(graph);
  std::vector<bool> is_position(graph.nodes().size());
  std::vector<Pin> pins;
  for (const Node* node : graph.nodes()) {
    if (is_before_layer[node->id]) continue;
    const bool adds = node->is(Function::add) || node->is(Function::sub);
    is_position[node->id] = std::ranges::any_of(
        node->inputs, [&](const Node* input) { return is_position[input->id] || (adds && is_grid(*input)); });
    if (!is_boundary(*node) || is_before_layer[node->input(0)->id]) continue;
    pins.push_back(
        {.value = node->input(0)->id,
         .precision = Precision::int16,
         .rank = kCompilersRank,
         .origin = is_position[node->id] ? "it holds positions" : "it follows the last layers of a detector",
         .is_least = is_position[node->id]});
  }
  return std::ranges::count(is_position, true) > 0 ? pins : std::vector<Pin>();
}

std::set<size_t> find_averaged_distributions(const Graph& graph) {
  // A layer with more results reads the softmax as features, and would be costly to widen.
  constexpr int64_t kMostCoordinates = 4;
  std::set<size_t> softmaxes;
  for (const Node* node : graph.nodes()) {
    if (!multiplies_codes(*node) || node->shape().back() > kMostCoordinates) continue;
    std::set<size_t> origins = origins_of(*node->input(0));
    if (std::ranges::all_of(origins, [&](size_t id) { return graph.nodes()[id]->is(ops::kSoftmax); }))
      softmaxes.merge(origins);
  }
  return softmaxes;
}

}  // namespace intaglio::quantize
