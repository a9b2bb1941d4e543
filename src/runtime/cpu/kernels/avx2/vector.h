// AVX2 with FMA. scalar/vector.h says what each function does.
#pragma once

#include <immintrin.h>

#include <cstdint>

#include "runtime/cpu/kernels/generic/copy_short.h"

namespace intaglio::kernels::avx2 {

struct Mask {
  __m256 bits;
};

struct Floats {
  __m256 lanes;

  Floats() = default;
  Floats(__m256 values) : lanes(values) {}
  Floats(float value) : lanes(_mm256_set1_ps(value)) {}
};

inline Floats operator+(Floats a, Floats b) { return _mm256_add_ps(a.lanes, b.lanes); }
inline Floats operator-(Floats a, Floats b) { return _mm256_sub_ps(a.lanes, b.lanes); }
inline Floats operator*(Floats a, Floats b) { return _mm256_mul_ps(a.lanes, b.lanes); }
inline Floats operator/(Floats a, Floats b) { return _mm256_div_ps(a.lanes, b.lanes); }
inline Floats operator-(Floats x) { return _mm256_xor_ps(x.lanes, _mm256_set1_ps(-0.0F)); }
inline Mask operator<(Floats a, Floats b) { return {_mm256_cmp_ps(a.lanes, b.lanes, _CMP_LT_OQ)}; }
inline Mask operator<=(Floats a, Floats b) { return {_mm256_cmp_ps(a.lanes, b.lanes, _CMP_LE_OQ)}; }
inline Mask operator==(Floats a, Floats b) { return {_mm256_cmp_ps(a.lanes, b.lanes, _CMP_EQ_OQ)}; }

inline Floats fma(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a.lanes, b.lanes, c.lanes); }
inline Floats square_root(Floats x) { return _mm256_sqrt_ps(x.lanes); }
inline Floats absolute(Floats x) { return _mm256_andnot_ps(_mm256_set1_ps(-0.0F), x.lanes); }
inline Floats round_down(Floats x) { return _mm256_floor_ps(x.lanes); }
inline Floats round_up(Floats x) { return _mm256_ceil_ps(x.lanes); }
inline Floats round_to_even(Floats x) { return _mm256_round_ps(x.lanes, _MM_FROUND_TO_NEAREST_INT); }
inline Floats copy_sign(Floats magnitude, Floats sign) {
  return _mm256_or_ps(absolute(magnitude).lanes, _mm256_and_ps(sign.lanes, _mm256_set1_ps(-0.0F)));
}
inline Floats choose(Mask mask, Floats a, Floats b) { return _mm256_blendv_ps(b.lanes, a.lanes, mask.bits); }
inline Floats larger(Floats a, Floats b) { return _mm256_max_ps(a.lanes, b.lanes); }
inline Floats smaller(Floats a, Floats b) { return _mm256_min_ps(a.lanes, b.lanes); }
inline Floats low_bits_as_exponent(Floats x) {
  return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_castps_si256(x.lanes), 23));
}

struct Vector {
  using Floats = avx2::Floats;
  /// The lanes must be 32 bits. With __m256i, whose lanes are 64, GCC copies every sum in every iteration.
  using Ints = int32_t __attribute__((vector_size(32)));
  using Bytes = uint8_t __attribute__((vector_size(16)));
  using WideBytes = uint8_t __attribute__((vector_size(32)));
  struct Halves {
    __m128i low;
    __m128i high;

    explicit operator Ints() const { return ints(_mm256_set_m128i(high, low)); }
  };
  struct Lanes {
    int64_t count;
    __m256i mask;
  };

  static constexpr int kLanes = 8;
  static constexpr int kPanelVectors = 2;
  static constexpr int kAccumulators = 12;
  /// vpmaddubsw saturates, so it serves only for small pairs of weights.
  static constexpr bool kMultipliesBytes = false;

  static Lanes first_lanes(int64_t count) {
    const __m256i indices = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    return {count, _mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int>(count)), indices)};
  }
  static Floats blend(const Lanes& lanes, Floats inside, Floats outside) {
    return choose({_mm256_castsi256_ps(lanes.mask)}, inside, outside);
  }

  static Floats load(const float* from) { return _mm256_loadu_ps(from); }
  static Floats load(const float* from, const Lanes& lanes) {
    return lanes.count == kLanes ? _mm256_loadu_ps(from) : _mm256_maskload_ps(from, lanes.mask);
  }
  static Ints load(const int32_t* from) {
    return ints(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)));
  }
  static Ints load(const int16_t* from, const Lanes& lanes) {
    return ints(_mm256_cvtepi16_epi32(load_narrow(from, lanes.count)));
  }
  static Ints load(const uint8_t* from, const Lanes& lanes) {
    return ints(_mm256_cvtepu8_epi32(load_narrow(from, lanes.count)));
  }
  static Ints broadcast(int32_t value) { return ints(_mm256_set1_epi32(value)); }

  static void store(float* to, Floats values) { _mm256_storeu_ps(to, values.lanes); }
  static void store(float* to, Floats values, const Lanes& lanes) {
    // vmaskmovps stores are microcoded on Zen 3 and earlier.
    lanes.count == kLanes ? store(to, values) : copy_short<Vector>(&values, to, lanes.count * 4);
  }
  static void store(int32_t* to, Ints values) {
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), raw(values));
  }
  static void store(int16_t* to, Ints values, const Lanes& lanes) {
    store_narrow(to, to_int16(values), lanes.count);
  }
  static void store(uint8_t* to, Ints values, const Lanes& lanes) {
    const __m128i words = to_int16(values);
    store_narrow(to, _mm_packus_epi16(words, words), lanes.count);
  }

  /// The packs saturate, and the conversion gives the lowest integer for NaN.
  static Halves pack_codes(const Floats (&scaled)[4], const Ints (&zero_points)[4]) {
    const auto whole = [&](int i) { return raw(round_to_ints(scaled[i])); };
    const auto codes = [&](int i) {
      return _mm256_adds_epi16(_mm256_packs_epi32(whole(i), whole(i + 1)),
                               _mm256_packs_epi32(raw(zero_points[i]), raw(zero_points[i + 1])));
    };
    // Each half is stored by itself, so this is shorter than a permutation of the whole.
    const __m256i bytes = _mm256_packus_epi16(codes(0), codes(2));
    const __m128i low = _mm256_castsi256_si128(bytes);
    const __m128i high = _mm256_extracti128_si256(bytes, 1);
    return {_mm_unpacklo_epi32(low, high), _mm_unpackhi_epi32(low, high)};
  }
  static Ints pack_codes(const Floats (&scaled)[2], const Ints (&zero_points)[2]) {
    const auto codes = [&](int i) { return raw(add(round_to_ints(scaled[i]), zero_points[i])); };
    return ints(_mm256_permute4x64_epi64(_mm256_packs_epi32(codes(0), codes(1)), 0b11011000));
  }
  template <int kParts>
  [[gnu::always_inline]] static void store_parts(char* to, int64_t stride, int64_t parts, int64_t bytes,
                                                 auto values) {
    copy_parts<Vector, kParts>(values, to, stride, parts, bytes);
  }

  static Floats to_floats(Floats values) { return values; }
  static Floats to_floats(Ints values) { return _mm256_cvtepi32_ps(raw(values)); }
  static Ints round_to_ints(Floats values) { return ints(_mm256_cvtps_epi32(values.lanes)); }

  static Ints add(Ints a, Ints b) { return ints(_mm256_add_epi32(raw(a), raw(b))); }
  static Ints dot_pairs(Ints sum, Ints a, Ints b) {
    const __m256i products = _mm256_madd_epi16(raw(a), raw(b));
    // Assembly forces the sum to be updated in place, since there is no register to spare for a copy.
    asm("vpaddd %1, %0, %0" : "+x"(sum) : "x"(products));
    return sum;
  }

  static Ints dot_small_pairs(Ints sum, Ints unsigned_bytes, Ints signed_bytes) {
    return dot_pairs(sum, ints(_mm256_maddubs_epi16(raw(unsigned_bytes), raw(signed_bytes))),
                     ints(_mm256_set1_epi16(1)));
  }

  template <int kCount>
  static Ints repeat_words(const void* words) {
    if (kCount == 2) return ints(_mm256_broadcastq_epi64(_mm_loadu_si64(words)));
    if (kCount == 4)
      return ints(_mm256_broadcastsi128_si256(_mm_loadu_si128(static_cast<const __m128i*>(words))));
    return load(static_cast<const int32_t*>(words));
  }
  static Ints add_neighbours(Ints a, Ints b) {
    return ints(_mm256_permute4x64_epi64(_mm256_hadd_epi32(raw(a), raw(b)), 0b11011000));
  }

  template <class Combine>
  static float fold_halves(Floats values, Combine combine) {
    values = combine(values, _mm256_permute2f128_ps(values.lanes, values.lanes, 1));
    values = combine(values, _mm256_permute_ps(values.lanes, 0b1110));
    values = combine(values, _mm256_permute_ps(values.lanes, 0b01));
    return _mm256_cvtss_f32(values.lanes);
  }

  static void copy_row(const uint8_t* from, void* to, int64_t count) { copy_any<Vector>(from, to, count); }

  static void widen_row(const uint8_t* from, void* to, int64_t count) {
    auto* words = static_cast<int16_t*>(to);
    const auto widen_eight = [&](int64_t i) {
      _mm_storeu_si128(reinterpret_cast<__m128i*>(words + i), _mm_cvtepu8_epi16(_mm_loadu_si64(from + i)));
    };
    int64_t i = 0;
    for (; i + 16 <= count; i += 16) {
      const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + i));
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(words + i), _mm256_cvtepu8_epi16(bytes));
    }
    if (count < 8) {
      for (; i < count; ++i) words[i] = from[i];
    } else if (i < count) {
      if (i + 8 < count) widen_eight(i);
      widen_eight(count - 8);
    }
  }

  static Bytes shuffle_bytes(Bytes values, Bytes indices) {
    return Bytes(_mm_shuffle_epi8(__m128i(values), __m128i(indices)));
  }
  static WideBytes shuffle_bytes(WideBytes values, WideBytes indices) {
    return WideBytes(_mm256_shuffle_epi8(__m256i(values), __m256i(indices)));
  }

 protected:
  static Ints ints(__m256i values) { return reinterpret_cast<Ints>(values); }
  static __m256i raw(Ints values) { return reinterpret_cast<__m256i>(values); }

 private:
  static __m128i to_int16(Ints values) {
    return _mm_packs_epi32(_mm256_castsi256_si128(raw(values)), _mm256_extracti128_si256(raw(values), 1));
  }

  template <class T>
  static __m128i load_narrow(const T* from, int64_t count) {
    if (count == kLanes) [[likely]] {
      return sizeof(T) == 1 ? _mm_loadu_si64(from) : _mm_loadu_si128(reinterpret_cast<const __m128i*>(from));
    }
    __m128i values = _mm_setzero_si128();
    copy_short<Vector, 4 * sizeof(T)>(from, &values, count * sizeof(T));
    return values;
  }

  template <class T>
  static void store_narrow(T* to, __m128i values, int64_t count) {
    if (count == kLanes) [[likely]] {
      return sizeof(T) == 1 ? _mm_storeu_si64(to, values)
                            : _mm_storeu_si128(reinterpret_cast<__m128i*>(to), values);
    }
    const __m128i spilled = values;
    copy_short<Vector, 4 * sizeof(T)>(&spilled, to, count * sizeof(T));
  }
};

}  // namespace intaglio::kernels::avx2
