#include "frontends/torch/roundings.h"

#include "compiler/ops/ops.h"
#include "compiler/quantize/structure/boundaries.h"

namespace intaglio::training {
namespace {

bool can_simulate(const Node& value, const Node& reader, const Recording& recording) {
  const std::vector<Label> labels = labels_between(value, reader, recording);
  return !labels.empty() && std::ranges::none_of(labels, [&](const Label& label) {
    return recording.call_of(label).is_float || recording.call_of(label).is_view;
  });
}

bool gets_kernel(const Node& node, const Recording& recording) {
  return quantize::multiplies_codes(node) && std::ranges::any_of(recording.calls_of(node), [&](size_t call) {
           return recording.calls()[call].layer_input && !recording.calls()[call].is_float;
         });
}

}  // namespace

const Node& untransposed(const Node& value) {
  return value.is(ops::kTranspose) ? untransposed(*value.input(0)) : value;
}

std::vector<Label> labels_between(const Node& value, const Node& reader, const Recording& recording) {
  const std::set<size_t> calls = recording.calls_of(reader);
  std::vector<Label> labels;
  std::ranges::copy_if(untransposed(value).labels, std::back_inserter(labels),
                       [&](const Label& label) { return calls.contains(recording.argument_of(label).call); });
  return labels;
}

std::set<size_t> find_stubbed(const Graph& graph, const Recording& recording) {
  std::set<size_t> stubbed;
  const auto is_stub = [&](const Label& label) { return recording.call_of(label).is_stub; };
  const auto is_stubbed = [&](const Node* value) { return stubbed.contains(value->id); };
  for (const Node* node : graph.nodes()) {
    if (node->dtype() != DType::f32 || node->is_constant()) continue;
    if (std::ranges::any_of(node->labels, is_stub) || std::ranges::any_of(node->moved_inputs(), is_stubbed))
      stubbed.insert(node->id);
  }
  return stubbed;
}

void mark_roundings(Graph& graph, const Request& request, const Placements& placements,
                    const Recording& recording) {
  std::set<quantize::Edge> edges =
      quantize::find_boundaries(graph, request.target, placements, request.options.round_products);
  std::erase_if(edges, [&](const quantize::Edge& edge) {
    const Node& reader = *graph.nodes()[edge.node];
    return !can_simulate(*reader.input(edge.input), reader, recording);
  });

  const std::set<size_t> stubbed = find_stubbed(graph, recording);
  for (const Node* node : graph.nodes()) {
    if (gets_kernel(*node, recording)) continue;
    for (size_t input = node->moved_inputs().size(); input < node->inputs.size(); ++input) {
      if (stubbed.contains(node->inputs[input]->id)) edges.insert({node->id, input});
    }
  }
  const std::vector<GraphOutput> outputs = graph.outputs();
  graph.clear_outputs();
  for (const auto& [name, value] : outputs) {
    graph.set_sources(value->sources);
    graph.add_output(name, stubbed.contains(value->id) ? graph.add(ops::kBoundary, {value}) : value);
  }
  quantize::mark_boundaries(graph, edges);
}

}  // namespace intaglio::training
