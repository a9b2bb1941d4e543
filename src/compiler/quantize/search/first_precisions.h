#pragma once

#include "compiler/quantize/plan.h"
#include "compiler/targets/target.h"

namespace intaglio {

/// Gives each group its pinned precision, or else `asked`. Returns the highest that the search may give each.
std::vector<Precision> choose_first_precisions(const Graph& graph, const quantize::Pins& pins,
                                               Precision asked, const TargetDescription& target,
                                               quantize::Plan& plan, std::vector<std::string>& notes);

}  // namespace intaglio
