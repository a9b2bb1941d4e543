#include "compiler/ops/ops.h"
#include "compiler/ops/sized_layout.h"
#include "compiler/passes/passes.h"

namespace intaglio::passes {

void fold_cropped_constants(Graph& graph) {
  graph.rewrite([&](Node& node) -> Node* {
    if (!node.op->function && !node.is(ops::kCast)) return nullptr;
    const Node& crop = *node.input(0);
    const auto is_number = [](const Node* input) { return input->is_constant() && input->size() == 1; };
    if (!crop.is(ops::kCrop) || crop.rank() != 1 || !crop.input(0)->is_constant() ||
        !std::ranges::all_of(std::span(node.inputs).subspan(1), is_number))
      return nullptr;
    std::vector<Node*> operands = node.inputs;
    operands[0] = crop.input(0);
    std::vector<Node*> inputs = crop.inputs;
    inputs[0] = graph.add(*node.op, std::move(operands), node.attributes);
    return graph.add(ops::kCrop, std::move(inputs), crop.attributes);
  });
}

}  // namespace intaglio::passes
