// AVX-512 with the dot products of VNNI.
#pragma once

#include "runtime/cpu/kernels/avx512/vector.h"

namespace intaglio::kernels::avx512vnni {

struct Vector : avx512::Vector {
  static constexpr bool kMultipliesBytes = true;

  static Ints dot_pairs(Ints sum, Ints a, Ints b) {
    return ints(_mm512_dpwssd_epi32(raw(sum), raw(a), raw(b)));
  }
  static Ints dot_quads(Ints sum, Ints unsigned_bytes, Ints signed_bytes) {
    return ints(_mm512_dpbusd_epi32(raw(sum), raw(unsigned_bytes), raw(signed_bytes)));
  }
};

}  // namespace intaglio::kernels::avx512vnni
