#include <ranges>

#include "compiler/ops/ops.h"
#include "compiler/passes/coded_value.h"
#include "compiler/passes/passes.h"
#include "numerics/quantized_type.h"

namespace intaglio::passes {
namespace {

Node* compare_codes(const Node& node) {
  const std::optional test = ops::threshold_test(node);
  std::optional scores = test ? codes_behind(*test->maximum->input(0)) : std::nullopt;
  if (!scores) return nullptr;
  const int64_t axis = test->maximum->axis();
  const auto rises = [](const CodedValue::QuantParams& params) { return params.scale > 0; };
  if ((scores->axis >= 0 && scores->axis != axis) || !std::ranges::all_of(scores->scales, rises))
    return nullptr;

  const QuantizedType type = codes_of(scores->codes->dtype());
  const auto codes = std::views::iota(type.min, type.max + 1);
  std::vector<int32_t> thresholds;
  for (int64_t entry = 0; entry < scores->codes->shape()[axis]; ++entry) {
    const auto fails = [&](int32_t code) { return !test->passes(scores->params_at(entry).value_of(code)); };
    thresholds.push_back(type.min +
                         static_cast<int32_t>(std::ranges::partition_point(codes, fails) - codes.begin()));
  }
  Node* rows = ops::move_axis(scores->codes, axis, scores->codes->rank() - 1);
  return ops::reshape(node.graph->add(ops::kAnyAtLeast, {rows, ops::list(*node.graph, thresholds)}),
                      node.shape());
}

Node* gather_codes(const Node& node) {
  if (!node.is(ops::kGather) || node.input(1)->is_constant()) return nullptr;
  const std::optional data = codes_behind(*node.input(0));
  if (!data || data->axis == node.axis()) return nullptr;
  return data->decode(node.graph->add(ops::kGather, {data->codes, node.input(1)}, node.attributes));
}

}  // namespace

void filter_codes(Graph& graph) {
  graph.rewrite([](Node& node) {
    Node* comparison = compare_codes(node);
    return comparison != nullptr ? comparison : gather_codes(node);
  });
}

}  // namespace intaglio::passes
