#pragma once

#include "intaglio/preprocessing.hpp"
#include "samples/codecs/photograph.h"

namespace intaglio {

/// Bilinear, with pixel centres at half-integers and no antialiasing: the bytes of OpenCV's INTER_LINEAR.
Photograph resize(const Photograph& photograph, int64_t width, int64_t height, ResizeMode mode);

}  // namespace intaglio
