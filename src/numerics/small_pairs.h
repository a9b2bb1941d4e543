// The weights that x86's saturating product of bytes multiplies exactly. The compiler aims for them, and the
// runtime checks.
#pragma once

#include <cstdint>

namespace intaglio {

/// Two int8 weights are a small pair if their sum is no further from zero. Their products with any two bytes
/// then add up to an int16.
inline constexpr int kLargestPair = 128;

/// Along one output's weights, as [tap][channel], a pair starts at every multiple of this. With an odd number
/// of channels, a kernel may pair any neighbours.
constexpr int64_t pair_spacing(int64_t channels) { return 2 - channels % 2; }

}  // namespace intaglio
