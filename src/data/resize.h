#pragma once

#include "data/photograph.h"
#include "intaglio/preprocessing.hpp"

namespace intaglio {

/// Bilinear, with pixel centres at half-integers and no antialiasing: within 1 of OpenCV's INTER_LINEAR.
Photograph resize(const Photograph& photograph, int64_t width, int64_t height, ResizeMode mode);

}  // namespace intaglio
