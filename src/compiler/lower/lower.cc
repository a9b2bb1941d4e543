#include "compiler/lower/lower.h"

#include "compiler/lower/views.h"
#include "compiler/ops/ops.h"
#include "support/shape.h"

namespace intaglio::lower {
namespace {

/// An input arrives dense in its true lengths. Unless those are sizes, it is first copied to fixed strides.
void take_inputs(const Graph& graph, Emitter& emitter) {
  for (size_t index = 0; index < graph.inputs().size(); ++index) {
    const Node& input = *graph.inputs()[index];
    for (const Node* length : input.inputs) emitter.define(*length, *emitter.length_slot(*length));
    emitter.define(input, emitter.is_foreseen(input.type) ? emitter.input(index)
                                                          : emitter.copy_of(input, emitter.input(index)));
  }
}

/// Asks that each value be computed in place: in the caller's buffer, or in its part of a concatenation.
void pass_wishes_back(const Graph& graph, Emitter& emitter) {
  for (size_t index = 0; index < graph.outputs().size(); ++index) {
    const Node& output = *graph.outputs()[index].value;
    if (emitter.is_foreseen(output.type) && !emitter.length_slot(output))
      emitter.wish(output, emitter.output(index));
  }

  for (auto place = graph.nodes().rbegin(); place != graph.nodes().rend(); ++place) {
    const Node& node = **place;
    const std::optional<View>& wished = emitter.wish_for(node);
    // A kernel will want contiguous rows after this transpose, so the concatenation is built in that layout.
    const bool turns_concat =
        node.is(ops::kTranspose) && node.input(0)->is(ops::kConcat) && node.input(0)->readers == 1;
    if (!wished && (node.is(ops::kConcat) || turns_concat)) emitter.wish(node, emitter.buffer(node.type));
    if (!wished) continue;

    if (node.is(ops::kTranspose)) {
      emitter.wish(*node.input(0), transposed(*wished, inverse_order(node.integers("order"))));
    } else if (node.is(ops::kReshape) || node.is(ops::kUnflatten) || only_renames_a_size(emitter, node)) {
      if (const std::optional view = emitter.reshaped(*wished, emitter.outline(node.input(0)->type)))
        emitter.wish(*node.input(0), *view);
    } else if (node.is(ops::kConcat)) {
      const std::vector<View> places = places_of_parts(emitter, node, *wished);
      for (size_t part = 0; part < places.size(); ++part) emitter.wish(*node.input(part), places[part]);
    }
  }
}

}  // namespace

Lowered lower_graph(const Graph& graph) {
  const Fusion fusion = plan_fusion(graph);
  Emitter emitter(graph);
  take_inputs(graph, emitter);
  pass_wishes_back(graph, emitter);

  for (const Node* node : graph.nodes()) {
    if (node->is(kSize)) {
      if (const std::optional slot = emitter.length_slot(*node)) emitter.define(*node, *slot);
    } else if (const auto group = fusion.groups.find(node->id); group != fusion.groups.end()) {
      emit_group(emitter, *node, group->second);
    } else if (node->op->evaluate != nullptr && !fusion.is_inlined[node->id]) {
      emit_node(emitter, *node);
    }
    if (const std::optional slot = emitter.length_slot(*node))
      emitter.copy(*node, emitter.view(node), *slot, "length");
  }
  for (size_t index = 0; index < graph.outputs().size(); ++index) {
    const Node* value = graph.outputs()[index].value;
    emitter.copy(*value, emitter.view(value), emitter.output(index));
  }
  return emitter.finish();
}

}  // namespace intaglio::lower
