#include "compiler/ops/ops.h"
#include "compiler/passes/passes.h"
#include "support/convert.h"

namespace intaglio::passes {
namespace {

Node* round_before(const Node& node) {
  if (!node.is(ops::kQuantize) || !node.input(1)->is_constant() || !node.input(2)->is_constant())
    return nullptr;
  const Node& maximum = *node.input(0);
  if (!ops::is_reduction(maximum, ops::kReduce, Reduction::max) || maximum.readers > 1 ||
      maximum.type.dims() != node.type.dims() || maximum.rank() != 3 || maximum.axis() != 1) {
    return nullptr;
  }
  Node* points = maximum.input(0);
  const bool keeps_order =
      std::ranges::all_of(to_vector<float>(*node.input(1)->value), [](float inverse) { return inverse > 0; });
  if (!keeps_order || points->readers > 1 || points->size() == 0 || points->type.dim(1).length != nullptr ||
      points->type.dim(2).length != nullptr) {
    return nullptr;
  }
  Node* codes = node.graph->add(ops::kQuantize, {points, node.input(1), node.input(2)});
  codes->sources = points->sources;
  return ops::pool(codes, Reduction::max, {{points->shape()[1]}, {1}, {1}, {0, 0}});
}

}  // namespace

void round_before_maximum(Graph& graph) { graph.rewrite(round_before); }

}  // namespace intaglio::passes
