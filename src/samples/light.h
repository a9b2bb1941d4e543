// Lighting augmentation for calibration. A model calibrated on these copies too stays accurate in a tunnel.
#pragma once

#include "intaglio/preprocessing.hpp"
#include "intaglio/tensor.hpp"

namespace intaglio {

/// The number of kinds of light. Any run of this many consecutive copy numbers has each kind once.
inline constexpr size_t kLights = 8;

/// Returns augmented copy `number` of `images`, which must have an `ImageLayout` and come from pixels through
/// `preprocessing`. The copy holds only values that 8-bit pixels give, and is the same on every CPU. Borders
/// of one colour are unchanged, since light does not affect a letterbox's padding.
Tensor in_other_light(const Tensor& images, const Preprocessing& preprocessing, size_t number);

}  // namespace intaglio
