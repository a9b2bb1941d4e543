// Copies of an image in other light. A model that is calibrated on them too keeps its accuracy in a tunnel.
#pragma once

#include "intaglio/preprocessing.hpp"
#include "intaglio/tensor.hpp"

namespace intaglio {

/// So many copies with consecutive numbers have each kind of light once.
inline constexpr size_t kLights = 8;

/// `images` has an `ImageLayout`, and `preprocessing` made it from pixels. The copy is one that other pixels
/// would make, and it is the same on every CPU. Borders of one colour stay, since a letterbox has no light.
Tensor in_other_light(const Tensor& images, const Preprocessing& preprocessing, size_t number);

}  // namespace intaglio
