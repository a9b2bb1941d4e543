// Cameras store pixels as the sensor saw them, and record in EXIF how the camera was held.
#pragma once

#include <string_view>

#include "samples/codecs/photograph.h"

namespace intaglio {

/// This precedes the EXIF data's TIFF header in a JPEG file, but not in a PNG file.
inline constexpr std::string_view kExifIdentifier("Exif\0\0", 6);

/// The Orientation tag, from 1 to 8. As in image viewers, an absent or meaningless tag counts as 1: upright.
int exif_orientation(std::string_view exif);

Photograph turn_upright(Photograph stored, int orientation);

}  // namespace intaglio
