#pragma once

#include "compiler/evaluate/judge.h"

namespace intaglio::quantize {

/// For each of these layers of the float graph, the standard deviation of each channel of its result, on a
/// few of the judge's samples.
std::map<size_t, std::vector<double>> measure_deviations(const Graph& graph, const std::set<size_t>& layers,
                                                         const Judge& judge);

}  // namespace intaglio::quantize
