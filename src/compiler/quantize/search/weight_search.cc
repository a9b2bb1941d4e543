#include "compiler/quantize/search/weight_search.h"

#include <numeric>

#include "compiler/ops/matrix.h"

namespace intaglio {

std::set<size_t> choose_wide_weights(const Graph& graph, quantize::Plan plan,
                                     const std::vector<Precision>& highest, Precision precision,
                                     const Sensitivity& sensitivity, const Judge& judge,
                                     double target_decibels) {
  for (size_t group = 0; group < highest.size(); ++group) plan.groups[group].precision = highest[group];
  const double best = judge.measure(quantize::rebuild(graph, plan), "choosing precisions").decibels();
  if (best >= target_decibels) return {};

  const auto error_of = [&](const Node* kernel) { return sensitivity.layers.at(kernel->id); };
  double error = std::accumulate(sensitivity.groups.begin(), sensitivity.groups.end(), 0.0);
  double beyond_help = error;
  std::vector<const Node*> candidates;
  for (const size_t id : plan.structure.kernels) {
    const Node* kernel = graph.nodes()[id];
    if (plan.precision_of_layer(*kernel) != precision || plan.has_wide_weights(*kernel)) continue;
    candidates.push_back(kernel);
    beyond_help -= error_of(kernel);
  }
  std::ranges::stable_sort(candidates, std::greater(), [&](const Node* kernel) {
    return error_of(kernel) / std::max<double>(ops::multiply_adds(*kernel), 1);
  });

  // Half of what the target allows is left for the layers that stay int8.
  const double share = relative_noise_at(target_decibels - best) / 2;
  const double enough = std::max(error * share, 1.05 * beyond_help);
  std::set<size_t> chosen;
  for (const Node* kernel : candidates) {
    if (error <= enough) break;
    chosen.insert(kernel->id);
    error -= error_of(kernel);
  }
  return chosen;
}

}  // namespace intaglio
