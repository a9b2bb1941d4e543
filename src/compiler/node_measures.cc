#include "compiler/node_measures.h"

#include <ranges>

#include "compiler/build.h"
#include "compiler/error_meter.h"

#include "quantize/apply.h"
#include "quantize/boundaries.h"

namespace intaglio {

std::map<std::string, NodeMeasure> measure_nodes(const CompileRecord& record) {
  const Graph& graph = record.planned.graph;
  const quantize::Plan& plan = record.planned.plan;
  const auto precision_of = [&](const Node& value) {
    return plan.coding_of(value) != nullptr
               ? std::optional(plan.groups[plan.structure.group_of(value)].precision)
               : std::nullopt;
  };
  // What fuses with the node after it is rounded only as that is.
  std::vector<std::optional<Precision>> rounded_to(graph.nodes().size());
  for (const Node* node : std::views::reverse(graph.nodes())) {
    if (precision_of(*node)) rounded_to[node->id] = precision_of(*node);
    for (const Node* input : node->inputs) {
      if (node->op->function && input->readers == 1) rounded_to[input->id] = rounded_to[node->id];
    }
  }
  std::map<std::string, NodeMeasure> measures;
  std::map<std::string, size_t> results;
  for (const Node* node : graph.nodes()) {
    if (node->is_constant() || node->inputs.empty() || node->dtype() != DType::f32 ||
        quantize::is_boundary(*node))
      continue;
    const Node& operand =
        quantize::is_boundary(*node->input(0)) ? *node->input(0)->input(0) : *node->input(0);
    for (const std::string& source : node->sources) {
      NodeMeasure& measure = measures[source];
      results[source] = node->id;
      measure.output = rounded_to[node->id];
      if (measure.input || !precision_of(operand)) continue;
      measure.input = precision_of(operand);
      for (const int scale : plan.structure.coded.at(operand.id).scales)
        measure.threshold =
            std::max(measure.threshold.value_or(0), plan.coding_of(operand)->scales[scale].range.magnitude());
    }
  }

  const auto run = [&](quantize::Rebuilt rebuilt) {
    std::set<size_t> ids;
    for (const auto& [source, id] : results) {
      if (ids.insert(id).second) rebuilt.graph.add_output(text(id), rebuilt.forms[id].exact);
    }
    rebuilt.graph.prune();
    return Session(build_model(rebuilt.graph), record.options.threads).run(record.samples->read(0));
  };
  const TensorMap wanted = run(quantize::rebuild_unrounded(graph, plan.structure));
  const TensorMap found = run(quantize::rebuild(graph, plan));
  for (const auto& [source, id] : results) {
    ErrorMeter meter;
    meter.add(wanted.at(text(id)), found.at(text(id)));
    measures[source].cosine = meter.result("").cosine;
  }
  return measures;
}

}  // namespace intaglio
