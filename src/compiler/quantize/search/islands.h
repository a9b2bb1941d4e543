#pragma once

#include "compiler/quantize/plan.h"
#include "compiler/targets/placement.h"

namespace intaglio::quantize {

/// The groups of each island: a few small operators on the chip, with no layer among them, that are cut off
/// by nodes on the CPU. An island would cost a call to the chip and its roundings, and save next to nothing.
std::vector<std::set<int>> find_islands(const Graph& graph, const Plan& plan, const Placements& placements);

}  // namespace intaglio::quantize
