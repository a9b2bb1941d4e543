// AVX2 with the dot products of AVX-VNNI.
#pragma once

#include "runtime/cpu/kernels/avx2/vector.h"

namespace intaglio::kernels::avxvnni {

struct Vector : avx2::Vector {
  static constexpr bool kMultipliesBytes = true;

  static Ints dot_pairs(Ints sum, Ints a, Ints b) {
    return ints(_mm256_dpwssd_avx_epi32(raw(sum), raw(a), raw(b)));
  }
  static Ints dot_quads(Ints sum, Ints unsigned_bytes, Ints signed_bytes) {
    return ints(_mm256_dpbusd_avx_epi32(raw(sum), raw(unsigned_bytes), raw(signed_bytes)));
  }
};

}  // namespace intaglio::kernels::avxvnni
