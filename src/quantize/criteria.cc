#include "quantize/criteria.h"

#include <ranges>
#include <set>

#include "base/dtype.h"
#include "ops/ops.h"
#include "quantize/structure.h"

namespace intaglio::quantize {
namespace {

/// The ids of the values at which a walk back from `start` ends, if it goes on to `next(node)` from each
/// node. `passed` gets the others.
template <class Next>
std::set<size_t> walk_back(const Node& start, Next next, std::set<size_t>& passed) {
  std::set<size_t> ends;
  for (std::set<size_t> pending = {start.id}; !pending.empty();) {
    const Node& node = *start.graph->nodes()[pending.extract(*pending.rbegin()).value()];
    const std::vector<Node*> inputs = next(node);
    (inputs.empty() ? ends : passed).insert(node.id);
    for (const Node* input : inputs) pending.insert(input->id);
  }
  return ends;
}

/// The float values that decide an integer or boolean one, or the value itself if it is a float.
std::set<size_t> deciding_floats(const Node& value) {
  std::set<size_t> passed;
  return walk_back(
      value,
      [](const Node& node) {
        const bool compares = ops::is_comparison(node);
        return node.dtype() != DType::f32 || compares ? node.inputs : std::vector<Node*>();
      },
      passed);
}

std::set<size_t> find_selections(const Graph& graph) {
  std::set<size_t> selections;
  for (const Node* node : graph.nodes()) {
    if (node->is(ops::kTopIndices) || node->is(ops::kSuppress)) selections.insert(node->id);
    if (node->is(ops::kTruePositions)) selections.insert(node->input(0)->id);
    // The largest values themselves change smoothly, whichever places they come from.
    if (node->is(ops::kGatherElements) && node->input(1)->is(ops::kTopIndices) &&
        node->input(1)->readers == 1 && node->input(1)->input(0) == node->input(0)) {
      selections.erase(node->input(1)->id);
    }
  }
  return selections;
}

/// The inputs whose elements keep their part on the way through the node.
std::vector<Node*> part_inputs(const Node& node) {
  if (node.is(ops::kPool)) return {};
  std::vector<Node*> inputs(moved_inputs(node).begin(), moved_inputs(node).end());
  if (!node.op->function) return inputs;
  std::ranges::copy_if(node.inputs, std::back_inserter(inputs), std::not_fn(&Node::is_constant));
  return inputs.size() == 1 && inputs[0]->type == node.type ? inputs : std::vector<Node*>();
}

}  // namespace

Criteria find_criteria(const Graph& graph) {
  const std::vector<bool> is_after_layer = find_values_after_convs(graph);
  std::map<size_t, JudgedValue> values;
  const auto judge = [&](size_t id) -> JudgedValue& { return values.try_emplace(id, id).first->second; };
  const auto stand_ins = [&](const Node& value) {
    std::set<size_t> ids = deciding_floats(value);
    std::erase_if(ids, [&](size_t id) { return !is_after_layer[id]; });
    return ids;
  };

  for (const auto& [name, value] : graph.outputs()) {
    // The model's own type comes back in a last cast.
    const Node& computed =
        value->is(ops::kCast) && is_float(value->dtype()) && value->input(0)->dtype() == DType::f32
            ? *value->input(0)
            : *value;
    const bool is_float32 = computed.dtype() == DType::f32;
    for (const size_t id : is_float32 ? std::set{computed.id} : stand_ins(computed)) {
      judge(id).outputs.push_back(name);
      judge(id).is_output |= is_float32;
    }
  }
  std::set<size_t> selections = find_selections(graph);
  std::erase_if(selections, [&](size_t id) { return !is_after_layer[id]; });
  for (const size_t selection : selections)
    std::ranges::for_each(stand_ins(*graph.nodes()[selection]), judge);

  Criteria criteria{.selections = {selections.begin(), selections.end()}};
  for (auto& [id, value] : values) criteria.values.push_back(std::move(value));
  return criteria;
}

Parts label_parts(const Node& value) {
  Graph& graph = *value.graph;
  std::set<size_t> moves;
  const std::set<size_t> origins = walk_back(value, part_inputs, moves);
  Parts parts{{origins.begin(), origins.end()}};
  if (origins.size() == 1) return parts;

  std::map<size_t, Node*> labels;
  for (size_t part = 0; part < parts.origins.size(); ++part) {
    const Node& origin = *graph.nodes()[parts.origins[part]];
    labels[origin.id] =
        ops::expand_to(ops::filled(graph, DType::f32, Shape(origin.rank(), 1), static_cast<double>(part)),
                       origin.type.dims());
  }
  for (const size_t id : moves) {
    const Node& move = *graph.nodes()[id];
    std::vector<Node*> inputs = move.inputs;
    for (size_t i = 0; i < moved_inputs(move).size(); ++i) inputs[i] = labels.at(inputs[i]->id);
    labels[id] = move.op->function ? labels.at(part_inputs(move)[0]->id)
                                   : graph.add(*move.op, inputs, move.attributes);
  }
  parts.labels = labels.at(value.id);
  return parts;
}

}  // namespace intaglio::quantize
