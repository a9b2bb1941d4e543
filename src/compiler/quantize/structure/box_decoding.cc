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

std::set<size_t> find_averaged_distributions(const Graph& graph, const Structure& structure) {
  // A layer with more results reads features, and would be costly to widen.
  constexpr int64_t kMostCoordinates = 4;
  const auto is_softmax = [&](size_t id) { return graph.nodes()[id]->is(ops::kSoftmax); };
  std::set<size_t> softmaxes;
  std::set<int> other_groups;
  for (const size_t id : structure.kernels) {
    const Node& layer = *graph.nodes()[id];
    std::set<size_t> origins = origins_of(*layer.input(0));
    if (layer.shape().back() <= kMostCoordinates && std::ranges::all_of(origins, is_softmax)) {
      softmaxes.merge(origins);
    } else {
      other_groups.insert(structure.group_of(*layer.input(0)));
    }
  }
  std::erase_if(softmaxes,
                [&](size_t id) { return other_groups.contains(structure.group_of(*graph.nodes()[id])); });
  return softmaxes;
}

}  // namespace intaglio::quantize
