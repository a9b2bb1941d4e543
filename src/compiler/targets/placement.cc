#include "compiler/targets/placement.h"

#include <set>

#include "frontends/onnx/node_order.h"

namespace intaglio {

const Placement* Placements::of(const Node& primitive) const {
  const auto found = primitive.sources.empty() ? places.end() : places.find(primitive.sources.front());
  return found == places.end() ? nullptr : &nodes[found->second];
}

Placements place_nodes(const onnx::SourceModel& model, const onnx::ModelFacts& facts,
                       const std::function<Placement(const onnx::SourceNode&)>& place) {
  Placements placements;
  std::map<std::string_view, size_t> producers;
  std::set<std::string_view> crossing;
  for (const onnx::SourceNode* node : onnx::needed_nodes(model.graph)) {
    std::vector<bool> is_constant;
    for (const std::string& output : node->outputs) {
      if (facts.contains(output)) is_constant.push_back(facts.at(output).value != nullptr);
    }
    if (!is_constant.empty() && std::ranges::count(is_constant, false) == 0) {
      ++placements.folded;
      continue;
    }
    Placement placement = place(*node);
    for (const std::string_view input : onnx::names_read_by(*node)) {
      if (!producers.contains(input)) continue;
      const Placement& before = placements.nodes[producers.at(input)];
      if (placement.is_removed) placement.device = before.device;
      if (before.is_on_chip() != placement.is_on_chip()) crossing.insert(input);
      const bool leaves_chip = before.is_on_chip() && !placement.is_on_chip();
      placement.subgraph = std::max(placement.subgraph, before.subgraph + (leaves_chip ? 1 : 0));
    }
    for (const std::string& output : node->outputs) {
      if (!output.empty()) producers[output] = placements.nodes.size();
    }
    placements.places[node->name] = placements.nodes.size();
    placements.nodes.push_back(std::move(placement));
  }
  placements.crossings = std::ssize(crossing);
  return placements;
}

}  // namespace intaglio
