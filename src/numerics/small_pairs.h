// Without VNNI, x86 multiplies bytes only with vpmaddubsw, which adds each two neighbouring products with
// saturation to int16. It is a third faster than widening to int16, needs no widened copy of the input and
// halves the packed weights, but is exact only for small pairs. The compiler aims for such weights. The file
// does not say whether it has them: the runtime checks at load and else widens, with the same results.
#pragma once

#include <cstdint>

namespace intaglio {

/// Two int8 weights are a small pair if the magnitude of their sum is at most this. Their products with any
/// two bytes then add up to an int16.
inline constexpr int kLargestPair = 128;

/// Along one output's weights, as [tap][channel], a pair starts at every multiple of this. With an odd number
/// of channels, a kernel may pair any neighbours.
constexpr int64_t pair_spacing(int64_t channels) { return 2 - channels % 2; }

}  // namespace intaglio
