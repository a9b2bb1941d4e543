// AVX-512 (F, BW, DQ and VL). scalar/vector.h says what each function does.
//
// The tests also compile this header against an emulation, so that it is checked on CPUs without AVX-512.
#pragma once

#ifndef INTAGLIO_EMULATE_AVX512
#include <immintrin.h>
#endif

#include <cstdint>

namespace intaglio::kernels::avx512 {

struct Floats {
  __m512 lanes;

  Floats() = default;
  Floats(__m512 values) : lanes(values) {}
  Floats(float value) : lanes(_mm512_set1_ps(value)) {}
};

struct Mask {
  __mmask16 bits;
};

inline Floats operator+(Floats a, Floats b) { return _mm512_add_ps(a.lanes, b.lanes); }
inline Floats operator-(Floats a, Floats b) { return _mm512_sub_ps(a.lanes, b.lanes); }
inline Floats operator*(Floats a, Floats b) { return _mm512_mul_ps(a.lanes, b.lanes); }
inline Floats operator/(Floats a, Floats b) { return _mm512_div_ps(a.lanes, b.lanes); }
inline Floats operator-(Floats x) { return _mm512_xor_ps(x.lanes, _mm512_set1_ps(-0.0F)); }
inline Mask operator<(Floats a, Floats b) { return {_mm512_cmp_ps_mask(a.lanes, b.lanes, _CMP_LT_OQ)}; }
inline Mask operator<=(Floats a, Floats b) { return {_mm512_cmp_ps_mask(a.lanes, b.lanes, _CMP_LE_OQ)}; }
inline Mask operator==(Floats a, Floats b) { return {_mm512_cmp_ps_mask(a.lanes, b.lanes, _CMP_EQ_OQ)}; }

inline Floats fma(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a.lanes, b.lanes, c.lanes); }
inline Floats square_root(Floats x) { return _mm512_sqrt_ps(x.lanes); }
inline Floats absolute(Floats x) { return _mm512_andnot_ps(_mm512_set1_ps(-0.0F), x.lanes); }
inline Floats round_down(Floats x) { return _mm512_roundscale_ps(x.lanes, _MM_FROUND_TO_NEG_INF); }
inline Floats round_up(Floats x) { return _mm512_roundscale_ps(x.lanes, _MM_FROUND_TO_POS_INF); }
inline Floats round_to_even(Floats x) { return _mm512_roundscale_ps(x.lanes, _MM_FROUND_TO_NEAREST_INT); }
inline Floats copy_sign(Floats magnitude, Floats sign) {
  return _mm512_or_ps(absolute(magnitude).lanes, _mm512_and_ps(sign.lanes, _mm512_set1_ps(-0.0F)));
}
inline Floats choose(Mask mask, Floats a, Floats b) {
  return _mm512_mask_blend_ps(mask.bits, b.lanes, a.lanes);
}
inline Floats larger(Floats a, Floats b) { return _mm512_max_ps(a.lanes, b.lanes); }
inline Floats smaller(Floats a, Floats b) { return _mm512_min_ps(a.lanes, b.lanes); }
inline Floats low_bits_as_exponent(Floats x) {
  return _mm512_castsi512_ps(_mm512_slli_epi32(_mm512_castps_si512(x.lanes), 23));
}

struct Vector {
  using Floats = avx512::Floats;
  /// The lanes must be 32 bits. With __m512i, whose lanes are 64, GCC copies every sum in every iteration.
  using Ints = int32_t __attribute__((vector_size(64)));
  using Lanes = __mmask16;
  using Bytes = uint8_t __attribute__((vector_size(16)));
  using WideBytes = uint8_t __attribute__((vector_size(64)));

  static constexpr int kLanes = 16;
  static constexpr int kPanelVectors = 4;
  static constexpr int kAccumulators = 24;
  /// vpmaddubsw saturates, so it serves only for small pairs of weights.
  static constexpr bool kMultipliesBytes = false;

  static Lanes first_lanes(int64_t count) { return static_cast<Lanes>((1U << count) - 1); }
  static Floats blend(Lanes lanes, Floats inside, Floats outside) { return choose({lanes}, inside, outside); }

  static Floats load(const float* from) { return _mm512_loadu_ps(from); }
  static Floats load(const float* from, Lanes lanes) { return _mm512_maskz_loadu_ps(lanes, from); }
  static Ints load(const int32_t* from) { return ints(_mm512_loadu_si512(from)); }
  static Ints load(const int16_t* from, Lanes lanes) {
    return ints(_mm512_cvtepi16_epi32(_mm256_maskz_loadu_epi16(lanes, from)));
  }
  static Ints load(const uint8_t* from, Lanes lanes) {
    return ints(_mm512_cvtepu8_epi32(_mm_maskz_loadu_epi8(lanes, from)));
  }
  static Ints broadcast(int32_t value) { return ints(_mm512_set1_epi32(value)); }

  static void store(float* to, Floats values) { _mm512_storeu_ps(to, values.lanes); }
  static void store(float* to, Floats values, Lanes lanes) { _mm512_mask_storeu_ps(to, lanes, values.lanes); }
  static void store(int32_t* to, Ints values) { _mm512_storeu_si512(to, raw(values)); }
  static void store(int16_t* to, Ints values, Lanes lanes) {
    _mm256_mask_storeu_epi16(to, lanes, _mm512_cvtepi32_epi16(raw(values)));
  }
  static void store(uint8_t* to, Ints values, Lanes lanes) {
    _mm_mask_storeu_epi8(to, lanes, _mm512_cvtepi32_epi8(raw(values)));
  }

  /// The packs saturate, and the conversion gives the lowest integer for NaN.
  static Ints pack_codes(const Floats (&scaled)[4], const Ints (&zero_points)[4]) {
    const auto whole = [&](int i) { return raw(round_to_ints(scaled[i])); };
    const auto codes = [&](int i) {
      return _mm512_adds_epi16(_mm512_packs_epi32(whole(i), whole(i + 1)),
                               _mm512_packs_epi32(raw(zero_points[i]), raw(zero_points[i + 1])));
    };
    const __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    return ints(_mm512_permutexvar_epi32(order, _mm512_packus_epi16(codes(0), codes(2))));
  }
  static Ints pack_codes(const Floats (&scaled)[2], const Ints (&zero_points)[2]) {
    const auto codes = [&](int i) { return raw(add(round_to_ints(scaled[i]), zero_points[i])); };
    const __m512i order = _mm512_setr_epi32(0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15);
    return ints(_mm512_permutexvar_epi32(order, _mm512_packs_epi32(codes(0), codes(1))));
  }
  template <int kParts>
  [[gnu::always_inline]] static void store_parts(char* to, int64_t stride, int64_t parts, int64_t bytes,
                                                 Ints values) {
    const uint64_t mask = UINT64_MAX >> (64 - bytes);
    const __m512i all = raw(values);
    if (kParts > 1 && stride == 64 / kParts && bytes == stride && parts >= kParts)
      return _mm512_storeu_si512(to, all);
    if constexpr (kParts == 1) {
      _mm512_mask_storeu_epi8(to, mask, all);
    } else if constexpr (kParts == 2) {
      _mm256_mask_storeu_epi8(to, mask, _mm512_castsi512_si256(all));
      if (parts > 1) _mm256_mask_storeu_epi8(to + stride, mask, _mm512_extracti64x4_epi64(all, 1));
    } else {
      _mm_mask_storeu_epi8(to, mask, _mm512_castsi512_si128(all));
      if (parts > 1) _mm_mask_storeu_epi8(to + stride, mask, _mm512_extracti32x4_epi32(all, 1));
      if (parts > 2) _mm_mask_storeu_epi8(to + 2 * stride, mask, _mm512_extracti32x4_epi32(all, 2));
      if (parts > 3) _mm_mask_storeu_epi8(to + 3 * stride, mask, _mm512_extracti32x4_epi32(all, 3));
    }
  }

  static Floats to_floats(Floats values) { return values; }
  static Floats to_floats(Ints values) { return _mm512_cvtepi32_ps(raw(values)); }
  static Ints round_to_ints(Floats values) { return ints(_mm512_cvtps_epi32(values.lanes)); }

  static Ints add(Ints a, Ints b) { return ints(_mm512_add_epi32(raw(a), raw(b))); }
  static Ints dot_pairs(Ints sum, Ints a, Ints b) {
    return add(sum, ints(_mm512_madd_epi16(raw(a), raw(b))));
  }
  static Ints dot_small_pairs(Ints sum, Ints unsigned_bytes, Ints signed_bytes) {
    return dot_pairs(sum, ints(_mm512_maddubs_epi16(raw(unsigned_bytes), raw(signed_bytes))),
                     ints(_mm512_set1_epi16(1)));
  }

  template <int kVectors>
  static void interleave(const uint8_t* const (&lines)[4], int64_t count, int32_t* words) {
    // Unpacking works within 128-bit quarters, so each quarter first gets its part of every output vector.
    const __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    const auto line = [&](int i) {
      return _mm512_permutexvar_epi32(order, _mm512_maskz_loadu_epi8(UINT64_MAX >> (64 - count), lines[i]));
    };
    const __m512i a = line(0), b = line(1), c = line(2), d = line(3);
    const auto store_two = [&](int first, __m512i upper, __m512i lower) {
      if (first < kVectors) _mm512_storeu_si512(words + first * kLanes, _mm512_unpacklo_epi16(upper, lower));
      if (first + 1 < kVectors)
        _mm512_storeu_si512(words + (first + 1) * kLanes, _mm512_unpackhi_epi16(upper, lower));
    };
    store_two(0, _mm512_unpacklo_epi8(a, b), _mm512_unpacklo_epi8(c, d));
    store_two(2, _mm512_unpackhi_epi8(a, b), _mm512_unpackhi_epi8(c, d));
  }
  template <int kVectors>
  static void interleave(const int16_t* const (&lines)[2], int64_t count, int32_t* words) {
    const __m512i order = _mm512_setr_epi32(0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15);
    const uint64_t mask = UINT64_MAX >> (64 - count);
#pragma GCC unroll 2
    for (int first = 0; first < kVectors * kLanes; first += 2 * kLanes) {
      const __m512i a =
          _mm512_permutexvar_epi32(order, _mm512_maskz_loadu_epi16(mask >> first, lines[0] + first));
      const __m512i b =
          _mm512_permutexvar_epi32(order, _mm512_maskz_loadu_epi16(mask >> first, lines[1] + first));
      _mm512_storeu_si512(words + first, _mm512_unpacklo_epi16(a, b));
      if (first + kLanes < kVectors * kLanes)
        _mm512_storeu_si512(words + first + kLanes, _mm512_unpackhi_epi16(a, b));
    }
  }

  template <int kCount>
  static Ints repeat_words(const void* words) {
    if constexpr (kCount == 2) {
      int64_t two = 0;
      __builtin_memcpy(&two, words, sizeof two);
      return ints(_mm512_set1_epi64(two));
    }
    if (kCount == 4) return ints(_mm512_broadcast_i32x4(_mm_loadu_si128(static_cast<const __m128i*>(words))));
    if (kCount == 8)
      return ints(_mm512_broadcast_i64x4(_mm256_loadu_si256(static_cast<const __m256i*>(words))));
    return ints(_mm512_loadu_si512(words));
  }
  static Ints add_neighbours(Ints a, Ints b) {
    const auto picked = [&](Ints lanes) {
      return ints(_mm512_permutex2var_epi32(raw(a), raw(lanes), raw(b)));
    };
    const Ints even = {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30};
    return add(picked(even), picked(even + 1));
  }

  template <class Combine>
  static float fold_halves(Floats values, Combine combine) {
    const __m512i indices = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
#pragma GCC unroll 4
    for (int half = kLanes / 2; half > 0; half /= 2) {
      values = combine(
          values, _mm512_permutexvar_ps(_mm512_add_epi32(indices, _mm512_set1_epi32(half)), values.lanes));
    }
    return _mm_cvtss_f32(_mm512_castps512_ps128(values.lanes));
  }

  static void copy_row(const uint8_t* from, void* to, int64_t count) {
    auto* bytes = static_cast<uint8_t*>(to);
    if (count <= 32) {
      const auto mask = static_cast<__mmask32>((uint64_t{1} << count) - 1);
      return _mm256_mask_storeu_epi8(bytes, mask, _mm256_maskz_loadu_epi8(mask, from));
    }
    if (count < 64) {
      const auto copy_from = [&](int64_t i) {
        _mm256_storeu_si256(reinterpret_cast<__m256i*>(bytes + i),
                            _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from + i)));
      };
      copy_from(0);
      copy_from(count - 32);
      return;
    }
    for (int64_t i = 0; i < count - 64; i += 64) _mm512_storeu_si512(bytes + i, _mm512_loadu_si512(from + i));
    _mm512_storeu_si512(bytes + count - 64, _mm512_loadu_si512(from + count - 64));
  }

  static void widen_row(const uint8_t* from, void* to, int64_t count) {
    auto* words = static_cast<int16_t*>(to);
    for (; count >= 32; count -= 32, from += 32, words += 32)
      _mm512_storeu_si512(words,
                          _mm512_cvtepu8_epi16(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(from))));
    if (count == 0) return;
    const auto mask = static_cast<__mmask32>((uint64_t{1} << count) - 1);
    _mm512_mask_storeu_epi16(words, mask, _mm512_cvtepu8_epi16(_mm256_maskz_loadu_epi8(mask, from)));
  }

  static Bytes shuffle_bytes(Bytes values, Bytes indices) {
    return Bytes(_mm_shuffle_epi8(__m128i(values), __m128i(indices)));
  }
  static WideBytes shuffle_bytes(WideBytes values, WideBytes indices) {
    return WideBytes(_mm512_shuffle_epi8(__m512i(values), __m512i(indices)));
  }

 protected:
  static Ints ints(__m512i values) { return reinterpret_cast<Ints>(values); }
  static __m512i raw(Ints values) { return reinterpret_cast<__m512i>(values); }
};

}  // namespace intaglio::kernels::avx512
