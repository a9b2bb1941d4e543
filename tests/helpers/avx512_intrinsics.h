// AVX-512 on top of AVX2 and FMA: SIMDe, and the intrinsics that its version 0.7.4 lacks.
#pragma once

#define SIMDE_ENABLE_NATIVE_ALIASES
// Inlined into the unrolled kernels, the emulation takes minutes to compile.
#define SIMDE_NO_INLINE
#include <simde/x86/avx512.h>

#include <cstdint>

namespace intaglio::emulation {

/// Lanes outside the mask are never touched, since they may lie on an unmapped page.
template <class T, class Vector>
[[gnu::noinline]] Vector masked_load(uint64_t mask, const void* from) {
  Vector result{};
  for (unsigned lane = 0; lane < sizeof(Vector) / sizeof(T); ++lane) {
    if ((mask >> lane & 1U) == 0) continue;
    __builtin_memcpy(reinterpret_cast<T*>(&result) + lane, static_cast<const T*>(from) + lane, sizeof(T));
  }
  return result;
}

template <class T, class Vector>
[[gnu::noinline]] void masked_store(void* to, uint64_t mask, Vector values) {
  for (unsigned lane = 0; lane < sizeof(Vector) / sizeof(T); ++lane) {
    if ((mask >> lane & 1U) == 0) continue;
    __builtin_memcpy(static_cast<T*>(to) + lane, reinterpret_cast<const T*>(&values) + lane, sizeof(T));
  }
}

/// Each lane as by static_cast.
template <class From, class To, class Result, class Vector>
[[gnu::noinline]] Result convert(Vector values) {
  constexpr int kLanes = sizeof(Vector) / sizeof(From);
  From from[kLanes];
  To to[kLanes];
  static_assert(sizeof to == sizeof(Result));
  __builtin_memcpy(from, &values, sizeof from);
  for (int lane = 0; lane < kLanes; ++lane) to[lane] = static_cast<To>(from[lane]);
  Result result;
  __builtin_memcpy(&result, to, sizeof to);
  return result;
}

[[gnu::noinline]] inline __m512i round_to_ints(__m512 values) {
  __m256 halves[2];
  __builtin_memcpy(halves, &values, sizeof halves);
  const __m256i rounded[2] = {_mm256_cvtps_epi32(halves[0]), _mm256_cvtps_epi32(halves[1])};
  return _mm512_loadu_si512(rounded);
}

}  // namespace intaglio::emulation

// Its alias for this takes the wrong arguments.
#undef _mm512_madd_epi16
#define _mm512_madd_epi16 simde_mm512_madd_epi16

// Later versions of SIMDe define some of these.
#undef _mm_maskz_loadu_epi8
#undef _mm256_maskz_loadu_epi8
#undef _mm256_maskz_loadu_epi16
#undef _mm512_maskz_loadu_epi8
#undef _mm512_maskz_loadu_epi16
#undef _mm512_maskz_loadu_ps
#undef _mm_mask_storeu_epi8
#undef _mm256_mask_storeu_epi8
#undef _mm256_mask_storeu_epi16
#undef _mm512_mask_storeu_epi8
#undef _mm512_mask_storeu_ps
#undef _mm512_mask_storeu_epi16
#undef _mm512_cvtepu8_epi16
#undef _mm512_cvtepu8_epi32
#undef _mm512_cvtepi16_epi32
#undef _mm512_cvtepi32_epi8
#undef _mm512_cvtepi32_epi16
#undef _mm512_cvtepi32_ps
#undef _mm512_cvtps_epi32

#define _mm_maskz_loadu_epi8 emulation::masked_load<int8_t, __m128i>
#define _mm256_maskz_loadu_epi8 emulation::masked_load<int8_t, __m256i>
#define _mm256_maskz_loadu_epi16 emulation::masked_load<int16_t, __m256i>
#define _mm512_maskz_loadu_epi8 emulation::masked_load<int8_t, __m512i>
#define _mm512_maskz_loadu_epi16 emulation::masked_load<int16_t, __m512i>
#define _mm512_maskz_loadu_ps emulation::masked_load<float, __m512>
#define _mm_mask_storeu_epi8 emulation::masked_store<int8_t, __m128i>
#define _mm256_mask_storeu_epi8 emulation::masked_store<int8_t, __m256i>
#define _mm256_mask_storeu_epi16 emulation::masked_store<int16_t, __m256i>
#define _mm512_mask_storeu_epi8 emulation::masked_store<int8_t, __m512i>
#define _mm512_mask_storeu_ps emulation::masked_store<float, __m512>
#define _mm512_mask_storeu_epi16 emulation::masked_store<int16_t, __m512i>
#define _mm512_cvtepu8_epi16 emulation::convert<uint8_t, int16_t, __m512i>
#define _mm512_cvtepu8_epi32 emulation::convert<uint8_t, int32_t, __m512i>
#define _mm512_cvtepi16_epi32 emulation::convert<int16_t, int32_t, __m512i>
#define _mm512_cvtepi32_epi8 emulation::convert<int32_t, uint8_t, __m128i>
#define _mm512_cvtepi32_epi16 emulation::convert<int32_t, int16_t, __m256i>
#define _mm512_cvtepi32_ps emulation::convert<int32_t, float, __m512>
#define _mm512_cvtps_epi32 emulation::round_to_ints
