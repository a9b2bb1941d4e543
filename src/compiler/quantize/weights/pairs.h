// Rounds weights in small pairs (numerics/small_pairs.h). Without VNNI, x86 multiplies bytes only with
// vpmaddubsw, which adds neighbouring products with saturation to int16. That is a third faster than
// widening, needs no staging and halves the packed weights, but freely rounded layers nearly always have a
// pair that would saturate.
//
// So a dense int8 layer gets a scale at which all pairs fit, and error compensation stays within them. On the
// benchmark models that adds 4% to the median layer's squared rounding error. The file does not record it:
// the runtime checks the weights at load, and widens where it must.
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
