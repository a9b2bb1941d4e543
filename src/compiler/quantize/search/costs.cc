#include "compiler/quantize/search/costs.h"

#include "compiler/ops/ops.h"
#include "support/characters.h"

namespace intaglio::quantize {

std::vector<double> group_costs(const Graph& graph, const Structure& structure, const Costs& rates) {
  std::vector<double> costs(structure.group_count);
  for (const size_t id : structure.rounded) {
    const Node& value = *graph.nodes()[id];
    costs[structure.group_of(value)] += rates.element * static_cast<double>(value.size() + 1);
  }
  for (const size_t id : structure.kernels) {
    const Node& kernel = *graph.nodes()[id];
    costs[structure.group_of(*kernel.input(0))] +=
        (ops::is_depthwise(kernel) ? rates.depthwise_product : rates.dense_product) *
        static_cast<double>(ops::multiply_adds(kernel));
  }
  for (const auto& [id, group] : structure.attention_groups)
    costs[group] += rates.dense_product * static_cast<double>(ops::multiply_adds(*graph.nodes()[id]));
  return costs;
}

std::vector<const Node*> recurrent_products(const Graph& graph) {
  constexpr int64_t kMostRows = 4;
  constexpr size_t kFewestUses = 8;
  std::map<size_t, std::vector<const Node*>> by_weights;
  for (const Node* node : graph.nodes()) {
    if (!node->is(ops::kConv) || !node->input(1)->is_constant() ||
        node->size() > kMostRows * node->shape().back())
      continue;
    by_weights[std::hash<std::string_view>()(as_characters(node->input(1)->value->bytes()))].push_back(node);
  }
  std::vector<const Node*> products;
  for (const auto& [hash, uses] : by_weights) {
    if (uses.size() >= kFewestUses) products.insert(products.end(), uses.begin(), uses.end());
  }
  return products;
}

}  // namespace intaglio::quantize
