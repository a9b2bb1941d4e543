// On a chip, int16 layers have int8 weights, which can be most of the error that is left.
#pragma once

#include "compiler/quantize/search/sensitivity.h"

namespace intaglio {

/// The cheapest kernels whose wide weights would meet the target, or none if the highest precisions alone
/// meet it. `sensitivity` was measured at `precision`, with the current weights.
std::set<size_t> choose_wide_weights(const Graph& graph, quantize::Plan plan,
                                     const std::vector<Precision>& highest, Precision precision,
                                     const Sensitivity& sensitivity, const Judge& judge,
                                     double target_decibels);

}  // namespace intaglio
