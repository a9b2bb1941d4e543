#pragma once

#include "data/photograph.h"

namespace intaglio {

/// Bilinear, with pixel centres at half-integers and no antialiasing: within 1 of OpenCV's INTER_LINEAR.
Photograph stretch(const Photograph& photograph, int64_t width, int64_t height);

/// Stretches both sides by one ratio until one of them fits, and pads the right or the bottom with grey.
Photograph letterbox(const Photograph& photograph, int64_t width, int64_t height);

}  // namespace intaglio
