#include "compiler/ops/ops.h"
#include "compiler/passes/passes.h"

namespace intaglio::passes {

namespace {

Node* subtract_from_one(Node& node) {
  if (!node.is(ops::kCast) || node.dtype() != DType::f32) return nullptr;
  const Node& inverted = *node.input(0);
  if (!inverted.is(Function::bit_xor) || inverted.dtype() != DType::boolean ||
      inverted.input(1)->uniform_value() != 1 || inverted.input(0)->type != inverted.type)
    return nullptr;
  return ops::sub(1.0, ops::cast(inverted.input(0), DType::f32));
}

}  // namespace

void invert_in_float(Graph& graph) { graph.rewrite(subtract_from_one); }

}  // namespace intaglio::passes
