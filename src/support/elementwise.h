#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>

namespace intaglio {

/// Sets `results[i] = result_at(i)`, which must read no other result. GCC vectorizes such a loop at -O2 only
/// if it needs neither a test for overlap nor a remainder, so its vectors have at most `kBlock` elements.
template <int64_t kBlock = 16, class T, class ResultAt>
[[gnu::always_inline]] inline void fill_elementwise(T* results, int64_t count, ResultAt result_at) {
  const int64_t whole = count & -kBlock;
#if !defined(__clang__)
#pragma GCC ivdep
#pragma GCC unroll 2
#endif
  for (int64_t i = 0; i < whole; ++i) results[i] = result_at(i);
  for (int64_t i = whole; i < count; ++i) results[i] = result_at(i);
}

/// The bitwise or of `bits_at(i)` for all i below `count`, in a loop that GCC vectorizes likewise.
template <class Bits, class BitsAt>
[[gnu::always_inline]] inline Bits bits_of_any(int64_t count, BitsAt bits_at) {
  const int64_t whole = count & -16;
  Bits bits = 0;
#if !defined(__clang__)
#pragma GCC unroll 4
#endif
  for (int64_t i = 0; i < whole; ++i) bits |= bits_at(i);
  for (int64_t i = whole; i < count; ++i) bits |= bits_at(i);
  return bits;
}

/// The least and the greatest finite value. Without any, they are infinite and in the wrong order.
inline std::pair<float, float> finite_bounds(std::span<const float> values) {
  // Each lane has its own bounds, so that no comparison waits for the one before it.
  constexpr size_t kLanes = 16;
  std::array<float, kLanes> lows;
  std::array<float, kLanes> highs;
  lows.fill(INFINITY);
  highs.fill(-INFINITY);
  const size_t lanes = std::min(kLanes, values.size());
  for (size_t first = 0; first < values.size(); first += kLanes) {
    const float* some = &values[std::min(first, values.size() - lanes)];
    for (size_t lane = 0; lane < lanes; ++lane) {
      const float finite = some[lane] + (some[lane] - some[lane]);  // An infinity becomes NaN.
      lows[lane] = std::min(lows[lane], finite);
      highs[lane] = std::max(highs[lane], finite);
    }
  }
  return {std::ranges::min(lows), std::ranges::max(highs)};
}

}  // namespace intaglio
