#include "compiler/quantize/structure/detection_filters.h"

#include "compiler/ops/ops.h"
#include "compiler/quantize/structure/boundaries.h"

namespace intaglio::quantize {
namespace {

bool comes_from_layers(const Node& value) {
  return std::ranges::all_of(origins_of(value), [&](size_t id) {
    const Node* origin = value.graph->nodes()[id];
    if (origin->is(Function::sigmoid) || origin->is(Function::clamp)) origin = origin->input(0);
    return multiplies_codes(*origin);
  });
}

}  // namespace

std::set<Edge> find_filter_inputs(const Graph& graph) {
  // By node id: the maxima whose tests decide the value.
  std::vector<std::set<size_t>> deciders(graph.nodes().size());
  std::set<Edge> edges;
  for (const Node* node : graph.nodes()) {
    std::set<size_t>& maxima = deciders[node->id];
    for (const Node* input : node->inputs)
      maxima.insert(deciders[input->id].begin(), deciders[input->id].end());
    if (const std::optional test = ops::threshold_test(*node);
        test && comes_from_layers(*test->maximum->input(0)))
      maxima.insert(test->maximum->id);
    if (node->is(ops::kTruePositions)) {
      for (const size_t id : maxima) edges.insert({id, 0});
    } else if (node->is(ops::kGather) && !maxima.empty() && deciders[node->input(0)->id].empty() &&
               comes_from_layers(*node->input(0))) {
      edges.insert({node->id, 0});
    }
  }
  return edges;
}

std::vector<Pin> pins_for_filters(const Graph& graph) {
  std::vector<Pin> pins;
  for (const Node* node : graph.nodes()) {
    if (node->is(ops::kMatMul) || node->inputs.empty() || !is_boundary(*node->input(0))) continue;
    pins.push_back({.value = node->input(0)->input(0)->id,
                    .precision = Precision::int16,
                    .rank = kCompilersRank,
                    .origin = "a filter reads it"});
  }
  return pins;
}

}  // namespace intaglio::quantize
