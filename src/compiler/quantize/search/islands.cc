#include "compiler/quantize/search/islands.h"

#include "compiler/ops/matrix.h"
#include "compiler/quantize/structure/boundaries.h"
#include "support/disjoint_sets.h"

namespace intaglio::quantize {
namespace {

/// A CPU does so many elements and multiply-adds in about a tenth of a millisecond.
constexpr int64_t kMostWork = 1 << 17;

/// Some nodes that the chip runs in one call.
struct Part {
  std::set<int> groups;
  int64_t work = 0;
  bool has_layer = false;
  bool follows_layer = false;
};

/// By node id. An operator runs on the chip only if all that it reads and gives is rounded.
std::vector<bool> find_nodes_on_chip(const Graph& graph, const Plan& plan, const Placements& placements) {
  const auto is_float = [&](const Node* value) {
    if (is_boundary(*value)) value = value->input(0);
    return plan.structure.coded.contains(value->id) &&
           plan.groups[plan.structure.group_of(*value)].precision == Precision::float32;
  };
  std::vector<bool> is_on_chip;
  for (const Node* node : graph.nodes()) {
    const Placement* placement = placements.of(*node);
    is_on_chip.push_back(!node->inputs.empty() && !is_boundary(*node) &&
                         (placement == nullptr || placement->is_on_chip()) && !is_float(node) &&
                         std::ranges::none_of(node->inputs, is_float));
  }
  return is_on_chip;
}

}  // namespace

std::vector<std::set<int>> find_islands(const Graph& graph, const Plan& plan, const Placements& placements) {
  const std::vector<bool> is_on_chip = find_nodes_on_chip(graph, plan, placements);
  DisjointSets sets;
  const std::vector<int> numbers = sets.add(std::ssize(graph.nodes()));
  std::map<int, int> first_of_group;
  for (const Node* node : graph.nodes()) {
    for (const Node* input : node->inputs) {
      // What the CPU rounds for the chip belongs to the part that reads it.
      const Node* value = is_boundary(*input) ? input->input(0) : input;
      if (is_on_chip[node->id] && (is_on_chip[value->id] || plan.structure.coded.contains(value->id)))
        sets.join(numbers[node->id], numbers[value->id]);
    }
    if (!plan.structure.coded.contains(node->id)) continue;
    const int group = plan.structure.group_of(*node);
    if (plan.groups[group].precision != Precision::float32)
      sets.join(numbers[node->id], first_of_group.try_emplace(group, numbers[node->id]).first->second);
  }

  const std::vector<bool> is_after_layer = find_values_after_convs(graph);
  std::map<int, Part> parts;
  for (const Node* node : graph.nodes()) {
    Part& part = parts[sets.find(numbers[node->id])];
    part.follows_layer |= is_after_layer[node->id];
    if (plan.structure.kernels.contains(node->id))
      part.has_layer = parts[sets.find(numbers[node->input(0)->id])].has_layer = true;
    if (is_on_chip[node->id]) part.work += node->size() + ops::multiply_adds(*node);
  }
  for (const auto& [group, number] : first_of_group) parts[sets.find(number)].groups.insert(group);

  std::vector<std::set<int>> islands;
  for (auto& [number, part] : parts) {
    if (part.follows_layer && !part.has_layer && part.work <= kMostWork && !part.groups.empty())
      islands.push_back(std::move(part.groups));
  }
  return islands;
}

}  // namespace intaglio::quantize
