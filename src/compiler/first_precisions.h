#pragma once

#include "quantize/plan.h"

namespace intaglio {

/// Gives each group its pinned precision, or else the one asked for. The result is the highest that the
/// search may give each. On a chip that is never float, which would move the work to the CPU.
std::vector<Precision> choose_first_precisions(const Graph& graph, const quantize::Pins& pins,
                                               Precision asked, bool is_for_chip, quantize::Plan& plan,
                                               std::vector<std::string>& notes);

}  // namespace intaglio
