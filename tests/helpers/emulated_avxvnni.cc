// The AVX-VNNI kernels from their real source, for CPUs that have only AVX2.
#include <immintrin.h>

#include <array>
#include <bit>
#include <cstdint>

namespace {

/// Adds to each 32-bit lane the products of its elements, without saturation.
template <class A, class B>
[[gnu::noinline]] __m256i add_products(__m256i sum, __m256i a, __m256i b) {
  constexpr size_t kCount = sizeof sum / sizeof(A);
  auto lanes = std::bit_cast<std::array<uint32_t, 8>>(sum);
  const auto left = std::bit_cast<std::array<A, kCount>>(a);
  const auto right = std::bit_cast<std::array<B, kCount>>(b);
  for (size_t i = 0; i < kCount; ++i) lanes[i * 8 / kCount] += static_cast<uint32_t>(left[i] * right[i]);
  return std::bit_cast<__m256i>(lanes);
}

}  // namespace

#define _mm256_dpbusd_avx_epi32 add_products<uint8_t, int8_t>
#define _mm256_dpwssd_avx_epi32 add_products<int16_t, int16_t>
// Under one name, the linker would take the real kernels.
#define avxvnni emulated_avxvnni
#include "runtime/cpu/kernels/avxvnni/vector.h"
#include "runtime/cpu/kernels/generic/vnni_definitions.h"

template struct intaglio::kernels::VnniKernels<intaglio::kernels::emulated_avxvnni::Vector>;

namespace intaglio::kernels::emulated_avxvnni {

Kernels extend(const Kernels& avx2_table) {
  return with_vnni<avx2::Vector, Vector>(avx2_table, "emulated_avxvnni");
}

}  // namespace intaglio::kernels::emulated_avxvnni
