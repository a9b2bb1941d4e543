// Where an edited plan cannot be followed to the letter.
#pragma once

#include "compiler/quantize/plan.h"

namespace intaglio::control {

/// Drops the ranges that are for units or channels which their tensors no longer have. `equalized` are the
/// ids of the tensors whose units are now not the model's.
void drop_stale_ranges(const Graph& graph, const quantize::Structure& structure,
                       const quantize::Equalized& equalized, quantize::Pins& pins,
                       std::vector<std::string>& notes);

/// Drops the ranges that the compiler wrote into a plan, and keeps the user's, which have no `range_for`.
/// Returns whether it dropped any.
bool drop_saved_ranges(quantize::Pins& pins);

/// Adds notes on entries that disagree about what they share, and on ranges chosen for another precision.
void note_conflicts(const Graph& graph, const quantize::Plan& plan, const quantize::Pins& pins,
                    std::vector<std::string>& notes);

}  // namespace intaglio::control
