// Rounds weights in small pairs (numerics/small_pairs.h), which an x86 CPU without VNNI multiplies a third
// faster.
#pragma once

#include <span>

#include "compiler/quantize/weights/linear_algebra.h"

namespace intaglio::quantize {

/// The finest scale at which one output's weights, as [tap][channel], round to nearest in small pairs.
double scale_for_small_pairs(std::span<const double> weights, int64_t channels);

/// The places along such an output's weights that form a pair with `place`.
std::vector<int64_t> partners_of(int64_t place, int64_t depth, int64_t channels);

/// Narrows a row of bounds to the share that `weights` have of what they and their `partners` leave free.
/// Both are in units of `scale_for_small_pairs`.
void share_with_partners(std::span<const float> weights, std::span<const float> partners, int64_t row,
                         Bounds& bounds);

}  // namespace intaglio::quantize
