#include "compiler/evaluate/criteria.h"

#include <ranges>
#include <set>

#include "compiler/ops/ops.h"
#include "compiler/quantize/structure/structure.h"
#include "support/dtype.h"

namespace intaglio::quantize {
namespace {

/// The float values that decide an integer or boolean one, or the value itself if it is a float.
std::set<size_t> deciding_floats(const Node& value) {
  return walk_back(value, [](const Node& node) {
    return node.dtype() != DType::f32 || ops::is_comparison(node) ? node.inputs : std::vector<Node*>();
  });
}

/// By node id: whether a float is computed from the value.
std::vector<bool> find_values_before_floats(const Graph& graph) {
  std::vector<bool> is_before(graph.nodes().size());
  for (const Node* node : std::views::reverse(graph.nodes())) {
    if (!is_before[node->id] && !is_float(node->dtype())) continue;
    for (const Node* input : node->inputs) is_before[input->id] = true;
  }
  return is_before;
}

/// The casts of floats that lengths are computed from, such as the corners of a box that a mask is pasted
/// into.
std::set<size_t> find_truncations(const Graph& graph) {
  std::set<size_t> truncations;
  std::vector<bool> is_before_length(graph.nodes().size());
  for (const Node* node : std::views::reverse(graph.nodes())) {
    if (node->is(ops::kLimit)) is_before_length[node->input(1)->id] = true;
    if (!is_before_length[node->id]) continue;
    if (ops::is_truncation(*node)) truncations.insert(node->id);
    for (const Node* input : node->moved_inputs().empty() ? std::span(node->inputs) : node->moved_inputs())
      is_before_length[input->id] = is_before_length[input->id] || is_integer(input->dtype());
  }
  return truncations;
}

std::set<size_t> find_selections(const Graph& graph) {
  const std::vector<bool> is_before_float = find_values_before_floats(graph);
  std::set<size_t> selections = find_truncations(graph);
  for (const Node* node : graph.nodes()) {
    const bool ranks =
        node->is(ops::kTopIndices) && (node->integer("count") > 1 || is_before_float[node->id]);
    if (ranks || node->is(ops::kSuppress)) selections.insert(node->id);
    if (node->is(ops::kTruePositions)) selections.insert(node->input(0)->id);
    // The largest values themselves change smoothly, whichever places they come from.
    if (node->is(ops::kGatherElements) && node->input(1)->is(ops::kTopIndices) &&
        node->input(1)->readers == 1 && node->input(1)->input(0) == node->input(0)) {
      selections.erase(node->input(1)->id);
    }
  }
  return selections;
}

/// Whether a step that chooses entries reads the value, which a compiled file therefore holds in floats.
bool is_ranked(const Node& value) {
  return std::ranges::any_of(value.graph->nodes(), [&](const Node* node) {
    return (node->is(ops::kTopIndices) || node->is(ops::kSuppress)) &&
           std::ranges::count(node->inputs, &value) > 0;
  });
}

/// As `origins_of`. A chip's boundaries must not matter, since `verify` has a graph without them.
std::set<size_t> origins_across_boundaries(const Node& value) {
  return walk_back(value, [](const Node& node) {
    return node.is(ops::kBoundary)
               ? node.inputs
               : std::vector<Node*>(node.moved_inputs().begin(), node.moved_inputs().end());
  });
}

void mark_confidences(const Graph& graph, Criteria& criteria) {
  std::set<size_t> ranked;
  for (const size_t id : criteria.selections) {
    const Node& selection = *graph.nodes()[id];
    if (selection.is(ops::kTopIndices)) ranked.merge(origins_across_boundaries(*selection.input(0)));
    if (selection.is(ops::kSuppress)) ranked.merge(origins_across_boundaries(*selection.input(1)));
  }
  std::erase_if(ranked, [&](size_t id) { return !graph.nodes()[id]->is(Function::sigmoid); });
  for (JudgedValue& value : criteria.values)
    value.holds_confidences =
        std::ranges::includes(ranked, origins_across_boundaries(*graph.nodes()[value.id]));
}

}  // namespace

Criteria find_criteria(const Graph& graph) {
  const std::vector<bool> is_after_layer = find_values_after_convs(graph);
  Criteria criteria;
  std::map<size_t, JudgedValue> stand_ins;
  const auto add_stand_ins = [&](const Node& value, const std::string* output) {
    for (const size_t id : deciding_floats(value)) {
      if (!is_after_layer[id]) continue;
      JudgedValue& stand_in = stand_ins.try_emplace(id, id).first->second;
      if (output != nullptr && is_ranked(*graph.nodes()[id])) stand_in.decided_outputs.push_back(*output);
    }
  };

  for (const auto& [name, value] : graph.outputs()) {
    // The model's own type comes back in a last cast.
    const bool is_cast_back = value->is(ops::kCast) && value->input(0)->dtype() == DType::f32;
    if (!is_float(value->dtype())) {
      add_stand_ins(*value, &name);
    } else if (value->dtype() == DType::f32 || is_cast_back) {
      criteria.values.push_back({is_cast_back ? value->input(0)->id : value->id, name});
    }
  }
  for (const size_t selection : find_selections(graph)) {
    if (!is_after_layer[selection]) continue;
    criteria.selections.push_back(selection);
    add_stand_ins(*graph.nodes()[selection], nullptr);
  }
  for (auto& [id, stand_in] : stand_ins) {
    const auto output = std::ranges::find(criteria.values, id, &JudgedValue::id);
    if (output == criteria.values.end()) {
      criteria.values.push_back(std::move(stand_in));
    } else {
      output->decided_outputs = std::move(stand_in.decided_outputs);
    }
  }
  mark_confidences(graph, criteria);
  return criteria;
}

}  // namespace intaglio::quantize
