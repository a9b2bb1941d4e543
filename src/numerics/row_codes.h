// Codes whose scale is found in each run, from the largest magnitude in their row.
#pragma once

#include <cstdint>

namespace intaglio::arithmetic {

/// A row's largest magnitude becomes `highest`, and no value becomes less than `lowest`. Then the zero point
/// is added.
struct RowCodes {
  float lowest;
  float highest;
  int32_t zero_point;
  /// Whether element i gets entry i % `kDitherPeriod` of `kDither` before it is rounded.
  bool is_dithered = false;
};

inline constexpr int64_t kDitherPeriod = 64;
/// Offsets that fill the range from -0.5 to 0.5 evenly, also where only every 16th is taken, as in a column
/// of an image.
extern const float* const kDither;

/// The right-hand side of a product, which stands where a layer has its weights.
inline constexpr RowCodes kSignedRows{-127, 127, 0};
/// A left-hand side is uint8.
inline constexpr RowCodes kOffsetRows{-127, 127, 128};
/// Most of a softmax may lie in shares under half a code. Plain rounding would lose them all.
inline constexpr RowCodes kPositiveRows{0, 255, 0, true};

/// With rows up to this length, a sum of products fits int32, and a sum of codes is exact as a float.
inline constexpr int64_t kLongestCodedRow = 65536;

}  // namespace intaglio::arithmetic
