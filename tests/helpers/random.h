#pragma once

#include <cstdint>
#include <iterator>
#include <limits>

namespace intaglio {

/// The floats on which instruction sets and compilers are most likely to disagree.
inline constexpr float kSpecialFloats[] = {
    // Zeros, denormals and the ends of the range.
    0.0F, -0.0F, 1e-45F, -1e-45F, 1e-39F, -1e-39F, 0x1p-126F, 0x1.fffffep127F, -0x1.fffffep127F,
    std::numeric_limits<float>::infinity(), -std::numeric_limits<float>::infinity(),
    std::numeric_limits<float>::quiet_NaN(), -std::numeric_limits<float>::quiet_NaN(),
    // Ties, and the ends of the integer types.
    0.5F, -0.5F, 1.5F, -1.5F, 2.5F, 0.49999997F, 254.5F, 255.5F, 32767.5F, -32768.5F, 8388607.5F, 0x1p31F,
    // Where a formula changes branch.
    0.625F, 1.0F, -1.0F, 3.0F, -3.0F, 4.0F, 88.4F, -87.5F};

/// SplitMix64. The standard's distributions differ between libraries, and a failure should not.
class Random {
 public:
  explicit Random(uint64_t seed = 0) : state_(seed) {}

  uint64_t bits() {
    uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30U)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27U)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31U);
  }
  int64_t below(int64_t limit) { return static_cast<int64_t>(bits() % limit); }
  /// From -1 to 1.
  float real() { return static_cast<float>(below(1 << 24)) * 0x1p-23F - 1; }
  template <class Items>
  auto pick(const Items& items) {
    return items[below(std::ssize(items))];
  }

 private:
  uint64_t state_;
};

}  // namespace intaglio
