#include "compiler/lower/fusion.h"

#include <set>

#include "compiler/ops/ops.h"
#include "program/program.h"

namespace intaglio::lower {
namespace {

bool fits_epilogue(const Node& node) {
  return node.is(ops::kQuantize) ||
         (node.op->function && node.dtype() == DType::f32 && node.input(0)->dtype() == DType::f32);
}

bool has_tiled_kernel(const Node& node) {
  return node.is(ops::kResample) || node.is(ops::kConv) || node.is(ops::kQuantizedConv) ||
         node.is(ops::kPool) || node.is(ops::kMatMul) || ops::is_attention(node) ||
         node.is(ops::kStandardize);
}

/// An epilogue works on rows, and interpolation along them gives one element at a time.
bool takes_epilogue(const Node& node) {
  return has_tiled_kernel(node) && !(node.is(ops::kResample) && node.axis() == node.rank() - 1);
}

/// How many operands of an epilogue the node's inputs would take, if none were computed in the same step.
size_t operands_of(const Node& node) {
  size_t count = 0;
  for (const Node* input : node.inputs) count += input->is(ops::kDequantize) ? 3 : 1;
  return count;
}

}  // namespace

const Node* comparison_inside(const Node& cast) {
  // A scalar may be a length, which has a slot of its own.
  if (!cast.is(ops::kCast) || cast.dtype() != DType::boolean || cast.size() <= 1) return nullptr;
  const Node* input = cast.input(0);
  return ops::is_comparison(*input) && is_integer(input->dtype()) && input->readers == 1 ? input : nullptr;
}

Fusion plan_fusion(const Graph& graph) {
  constexpr size_t kElsewhere = SIZE_MAX;
  const std::vector<Node*>& nodes = graph.nodes();
  // For each value, the groups whose epilogues read it, and `kElsewhere` if anything else does.
  std::vector<std::set<size_t>> reading_groups(nodes.size());
  for (const GraphOutput& output : graph.outputs()) reading_groups[output.value->id].insert(kElsewhere);
  std::vector<size_t> operand_counts(nodes.size());
  Fusion fusion{.is_inlined = std::vector<bool>(nodes.size())};

  for (auto place = nodes.rbegin(); place != nodes.rend(); ++place) {
    const Node& node = **place;
    const std::set<size_t>& readers = reading_groups[node.id];
    size_t root = node.id;
    if (readers.size() == 1 && !readers.contains(kElsewhere) && node.dtype() == DType::f32 &&
        node.type.dims() == nodes[*readers.begin()]->type.dims()) {
      const size_t reader = *readers.begin();
      if (takes_epilogue(node) && fusion.groups[reader].kernel == nullptr) root = reader;
      if (fits_epilogue(node) && operand_counts[reader] + operands_of(node) <= Epilogue::kMostOperands)
        root = reader;
    }
    // Every epilogue that reads codes dequantizes them for itself: that is cheaper than reading floats.
    fusion.is_inlined[node.id] =
        root != node.id || (node.is(ops::kDequantize) && !readers.contains(kElsewhere));

    if (has_tiled_kernel(node)) fusion.groups[root].kernel = &node;
    if (fits_epilogue(node) || (node.is(ops::kDequantize) && !fusion.is_inlined[node.id])) {
      std::vector<const Node*>& pointwise = fusion.groups[root].pointwise;
      pointwise.insert(pointwise.begin(), &node);
      operand_counts[root] += operands_of(node);
    }
    for (const Node* input : node.inputs)
      reading_groups[input->id].insert(fits_epilogue(node) ? root : kElsewhere);
  }
  for (const Node* node : nodes) {
    if (const Node* comparison = comparison_inside(*node)) fusion.is_inlined[comparison->id] = true;
  }
  return fusion;
}

}  // namespace intaglio::lower
