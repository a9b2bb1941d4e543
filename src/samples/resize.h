#pragma once

#include "intaglio/preprocessing.hpp"
#include "samples/codecs/photograph.h"

namespace intaglio {

/// Gives the bytes of OpenCV's INTER_LINEAR, which has no antialiasing. A crop has those of Pillow's
/// BILINEAR.
Photograph resize(const Photograph& photograph, int64_t width, int64_t height, ResizeMode mode);

}  // namespace intaglio
