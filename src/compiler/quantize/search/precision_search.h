#pragma once

#include "compiler/quantize/search/sensitivity.h"

namespace intaglio {

/// Promotes each group up to its `highest` precision, the cheapest gain first, until the judge finds the
/// target met with `margin` dB to spare. It bisects on how many promotions are needed, so the runs grow with
/// the logarithm of the layers.
///
/// If `highest` puts the margin out of reach, the search stops within 1 dB of the best SQNR, but still meets
/// the target if it can. `verdict` is the judge's on the plan before the search, and the result is that after
/// it.
Verdict search_precisions(const Graph& graph, const TargetDescription& target, quantize::Plan& plan,
                          const std::vector<Precision>& highest,
                          const std::map<Precision, Sensitivity>& sensitivity, const Judge& judge,
                          double target_decibels, double margin, const Verdict& verdict);

}  // namespace intaglio
