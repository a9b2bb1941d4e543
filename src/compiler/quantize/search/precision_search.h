#pragma once

#include "compiler/quantize/search/sensitivity.h"

namespace intaglio {

struct Aim {
  double target_decibels;
  /// In dB above the target.
  double margin;
  /// As `spare_time_for` gives it.
  double spare_time;

  [[nodiscard]] double decibels() const { return target_decibels + margin; }
};

/// Promotes each group up to its `highest` precision, the cheapest gain first, until the judge finds the
/// target met with the margin to spare. It bisects on how many promotions are needed, so the runs grow with
/// the logarithm of the layers.
///
/// If `highest` puts the margin out of reach, the search stops within 1 dB of the best SQNR, but still meets
/// the target if it can. `verdict` is the judge's on the plan before the search, and the result is that after
/// it.
Verdict search_precisions(const Graph& graph, const TargetDescription& target, quantize::Plan& plan,
                          const std::vector<Precision>& highest,
                          const std::map<Precision, Sensitivity>& sensitivity, const Judge& judge,
                          const Aim& aim, const Verdict& verdict);

}  // namespace intaglio
