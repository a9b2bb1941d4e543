#pragma once

#include "compiler/evaluate/judge.h"

namespace intaglio {

/// Single-layer sensitivity: the noise that each rounding alone would cause in the outputs, as a share of
/// their energy, summed over all judged values. To first order, the errors of different roundings add up.
struct Sensitivity {
  /// By the id of a kernel, the error from rounding its input and its weights.
  std::map<size_t, double> layers;
  /// By the number of a group, the error from its kernels and from whatever else reads its codes.
  std::vector<double> groups;
};

/// Measures the sensitivity under each of the plan's codings. It takes one forward and one backward pass on
/// each of up to 20 samples, however many layers there are.
std::map<Precision, Sensitivity> measure_sensitivity(const Graph& graph, const quantize::Plan& plan,
                                                     const Judge& judge);

}  // namespace intaglio
