#include "compiler/lower/lower.h"

#include "compiler/lower/views.h"
#include "compiler/ops/ops.h"
#include "support/shape.h"

namespace intaglio::lower {
namespace {

/// An input with a bounded axis arrives dense in its true lengths, so it is first copied to fixed strides.
void take_inputs(const Graph& graph, Emitter& emitter) {
  for (size_t index = 0; index < graph.inputs().size(); ++index) {
    const Node& input = *graph.inputs()[index];
    for (const Node* length : input.inputs) emitter.define(*length, *emitter.length_slot(*length));
    emitter.define(
        input, input.type.is_static() ? emitter.input(index) : emitter.copy_of(input, emitter.input(index)));
  }
}

/// Asks that each value be computed in place: in the caller's buffer, or in its part of a concatenation.
void pass_wishes_back(const Graph& graph, Emitter& emitter) {
  for (size_t index = 0; index < graph.outputs().size(); ++index) {
    const Node& output = *graph.outputs()[index].value;
    if (output.type.is_static() && !emitter.length_slot(output)) emitter.wish(output, emitter.output(index));
  }

  for (auto place = graph.nodes().rbegin(); place != graph.nodes().rend(); ++place) {
    const Node& node = **place;
    const std::optional<View>& wished = emitter.wish_for(node);
    // A kernel will want contiguous rows after this transpose, so the concatenation is built in that layout.
    const bool turns_concat =
        node.is(ops::kTranspose) && node.input(0)->is(ops::kConcat) && node.input(0)->readers == 1;
    if (!wished && (node.is(ops::kConcat) || turns_concat))
      emitter.wish(node, emitter.buffer(node.dtype(), node.shape()));
    if (!wished) continue;

    if (node.is(ops::kTranspose)) {
      emitter.wish(*node.input(0), transposed(*wished, inverse_order(node.integers("order"))));
    } else if (node.is(ops::kReshape)) {
      if (const std::optional view = reshaped(*wished, node.input(0)->shape()))
        emitter.wish(*node.input(0), *view);
    } else if (node.is(ops::kConcat)) {
      int64_t start = 0;
      for (const Node* part : node.inputs) {
        const int64_t size = part->shape()[node.axis()];
        emitter.wish(*part, sliced(*wished, node.axis(), std::exchange(start, start + size), size));
      }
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
    if (const auto group = fusion.groups.find(node->id); group != fusion.groups.end()) {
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
