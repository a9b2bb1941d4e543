#include "compiler/quantize/learn/effort.h"

#include "compiler/ops/matrix.h"

namespace intaglio::quantize {

size_t descent_steps(const Graph& graph, Effort effort, bool may_promote) {
  constexpr size_t kSteps = 400;
  // A larger model would take many minutes, where a few promotions do as well.
  constexpr int64_t kMostMultiplyAdds = int64_t{1} << 31;
  if (effort != Effort::medium) return effort == Effort::high ? 4 * kSteps : 0;
  int64_t multiply_adds = 0;
  for (const Node* node : graph.nodes()) multiply_adds += ops::multiply_adds(*node);
  return may_promote && multiply_adds > kMostMultiplyAdds ? 0 : kSteps;
}

SamplePass within_disk_budget(const Graph& graph, const SamplePass& samples) {
  constexpr int64_t kMostElements = int64_t{1} << 30;
  constexpr int64_t kFewestSamples = 32;
  int64_t elements = 1;
  for (const Node* input : graph.inputs()) elements += input->size();
  for (const GraphOutput& output : graph.outputs()) elements += output.value->size();
  return samples.at_most(std::max(kMostElements / elements, kFewestSamples));
}

}  // namespace intaglio::quantize
