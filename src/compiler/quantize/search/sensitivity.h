#pragma once

#include "compiler/evaluate/judge.h"

namespace intaglio {

/// The error that each rounding alone would cause in the outputs: its energy over the outputs' own, summed
/// over all that is judged. To first order, the errors of different roundings add up.
struct Sensitivity {
  /// By the id of a kernel: from rounding its input and its weights.
  std::map<size_t, double> layers;
  /// By the number of a group: from its kernels, and from whatever else reads its codes.
  std::vector<double> groups;
};

/// For each of the plan's codings. It takes one pass forwards and one backwards for each of a few samples,
/// however many layers there are.
///
/// The outputs are given random signs as their gradient. The product of a layer's gradient with its rounding
/// error is then a random projection of that error's effect, and its square is on average the effect's
/// energy.
std::map<Precision, Sensitivity> measure_sensitivity(const Graph& graph, const quantize::Plan& plan,
                                                     const Judge& judge);

}  // namespace intaglio
