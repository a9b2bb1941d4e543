// A vector of one lane. It defines what the other instruction sets' headers must do in every lane.
#pragma once

#include <array>
#include <cstring>
#include <limits>

#include "numerics/arithmetic.h"
#include "runtime/cpu/kernels/generic/copy_short.h"

namespace intaglio::kernels::scalar {

struct Vector {
  /// Has the operators of `float` and the primitives at the top of numerics/arithmetic.h. `Floats{}` is zero.
  using Floats = float;
  using Ints = int32_t;
  /// Sixteen bytes, whatever the width of the other vector types.
  using Bytes = uint8_t __attribute__((vector_size(16)));
  /// Which lanes a partial load or store touches. Other lanes load as zero.
  struct Lanes {};

  static constexpr int kLanes = 1;
  /// The width of a panel of weights, and how many registers may hold sums.
  static constexpr int kPanelVectors = 4;
  static constexpr int kAccumulators = 8;
  /// Whether there is a `dot_quads` that is exact for all weights, and not only for small pairs.
  static constexpr bool kMultipliesBytes = true;

  static Lanes first_lanes(int64_t /*count*/) { return {}; }
  static Floats blend(Lanes /*lanes*/, Floats inside, Floats /*outside*/) { return inside; }

  static Floats load(const float* from, Lanes /*lanes*/ = {}) { return *from; }
  static Ints load(const int32_t* from) { return *from; }
  static Ints load(const int16_t* from, Lanes /*lanes*/) { return *from; }
  static Ints load(const uint8_t* from, Lanes /*lanes*/) { return *from; }
  static Ints broadcast(int32_t value) { return value; }

  /// The caller ensures that integers fit the narrower type.
  static void store(float* to, Floats values, Lanes /*lanes*/ = {}) { *to = values; }
  static void store(int32_t* to, Ints values) { *to = values; }
  static void store(int16_t* to, Ints values, Lanes /*lanes*/) { *to = static_cast<int16_t>(values); }
  static void store(uint8_t* to, Ints values, Lanes /*lanes*/) { *to = static_cast<uint8_t>(values); }

  /// Rounds four vectors of scaled values to uint8, or two to int16, and lays their codes end to end. Scaled
  /// values are within `kSafeMagnitude` of zero, but for uint8 may also be lower, or NaN.
  template <int kCount>
  static Ints pack_codes(const Floats (&scaled)[kCount], const Ints (&zero_points)[kCount]) {
    using Code = std::conditional_t<kCount == 4, uint8_t, int16_t>;
    std::array<Code, kCount> codes{};
    for (int i = 0; i < kCount; ++i) {
      const float inside = arithmetic::scale_and_clamp(
          scaled[i], 1.0F, to_floats(std::numeric_limits<Code>::min() - zero_points[i]),
          to_floats(std::numeric_limits<Code>::max() - zero_points[i]));
      codes[i] = static_cast<Code>(round_to_ints(inside) + zero_points[i]);
    }
    return std::bit_cast<Ints>(codes);
  }
  /// Divides what `pack_codes` gave in `kParts`, and stores the first `bytes` of the first `parts`, `stride`
  /// bytes apart.
  template <int kParts>
  static void store_parts(char* to, int64_t stride, int64_t parts, int64_t bytes, Ints values) {
    copy_parts<Vector, kParts>(values, to, stride, parts, bytes);
  }

  static Floats to_floats(Floats values) { return values; }
  static Floats to_floats(Ints values) { return static_cast<float>(values); }
  /// Ties go to even. The values are finite and fit.
  static Ints round_to_ints(Floats values) { return static_cast<int32_t>(std::nearbyint(values)); }

  /// Sums wrap; the compiler proves that those of real weights do not.
  static Ints add(Ints a, Ints b) { return static_cast<int32_t>(int64_t{a} + b); }
  static Ints dot_pairs(Ints sum, Ints a, Ints b) {
    for (const int shift : {0, 16})
      sum = add(sum, static_cast<int16_t>(a >> shift) * static_cast<int16_t>(b >> shift));
    return sum;
  }
  static Ints dot_quads(Ints sum, Ints unsigned_bytes, Ints signed_bytes) {
    const auto product = [&](int shift) {
      return static_cast<uint8_t>(unsigned_bytes >> shift) * static_cast<int8_t>(signed_bytes >> shift);
    };
    return add(sum, product(0) + product(8) + product(16) + product(24));
  }

  // A vector may have `dot_small_pairs`: a `dot_quads` that is exact only for small pairs of signed bytes.
  // It may have an `interleave` of its own, for generic/interleave.h.

  // Vectors of eight lanes or more also have `repeat_words<kCount>`, which fills one with that many words
  // from memory, and `add_neighbours`, which gives the sums of the pairs of lanes in one and then in another.
  // Their `shuffle_bytes` also takes whole vectors, as separate parts of sixteen bytes.

  /// Combines the lower half of the lanes with the upper until one lane is left.
  template <class Combine>
  static float fold_halves(Floats values, Combine /*combine*/) {
    return values;
  }

  static void copy_row(const uint8_t* from, void* to, int64_t count) { std::memmove(to, from, count); }
  static void widen_row(const uint8_t* from, void* to, int64_t count) {
    for (int64_t i = 0; i < count; ++i) static_cast<int16_t*>(to)[i] = from[i];
  }

  /// An index is below 16, or is 128 for a zero.
  static Bytes shuffle_bytes(Bytes values, Bytes indices) {
    Bytes result{};
    for (int i = 0; i < 16; ++i) result[i] = indices[i] < 16 ? values[indices[i]] : 0;
    return result;
  }
};

}  // namespace intaglio::kernels::scalar
