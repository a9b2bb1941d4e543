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
};

/// The right-hand side of a product, which stands where a layer has its weights.
inline constexpr RowCodes kSignedRows{-127, 127, 0};
/// A left-hand side is uint8.
inline constexpr RowCodes kOffsetRows{-127, 127, 128};
inline constexpr RowCodes kPositiveRows{0, 255, 0};

/// With rows up to this length, a sum of products fits int32, and a sum of codes is exact as a float.
inline constexpr int64_t kLongestCodedRow = 65536;

}  // namespace intaglio::arithmetic
