#include "runtime/cpu/kernels/neondot/multiply.h"

#include "runtime/cpu/kernels/generic/gemm_with_epilogue.h"
#include "runtime/cpu/kernels/neon/vector.h"

namespace intaglio::kernels::neondot {
namespace {

/// sdot takes signed bytes on both sides, so it gets the codes less 128. To make up for that, each sum starts
/// at 128 times the sum of its weights.
struct SignedQuads : PairProduct<neon::Vector> {
  static constexpr int64_t kElementsPerWord = 4;
  static int8x16_t bytes(Vector words) { return vreinterpretq_s8_s32(words); }
  static Vector centred(Vector codes) {
    return vreinterpretq_s32_s8(veorq_s8(bytes(codes), vdupq_n_s8(-128)));
  }

  static Vector add(Vector sum, Vector patch, Vector weights) {
    return vdotq_s32(sum, bytes(weights), bytes(centred(patch)));
  }
  static Vector load_words(const void* words) {
    return centred(vreinterpretq_s32_u8(vld1q_u8(static_cast<const uint8_t*>(words))));
  }
  template <int kWord>
  static Vector add_word(Vector sum, Vector words, Vector weights) {
    return vdotq_laneq_s32(sum, bytes(weights), bytes(words), kWord);
  }
  static Vector start(const Word* weights, int64_t stride, int64_t words) {
    Vector sum{};
    for (; words > 0; --words, weights += stride)
      sum = vdotq_s32(sum, bytes(vld1q_s32(weights)), vdupq_n_s8(1));
    return vshlq_n_s32(sum, 7);
  }
};

}  // namespace

void multiply_bytes(const GemmArgs& args) { multiply<neon::Vector, SignedQuads>(args); }
void multiply_bytes_into(const GemmArgs& args, const RegisterEpilogue& epilogue) {
  multiply_into<neon::Vector, SignedQuads>(args, epilogue);
}

}  // namespace intaglio::kernels::neondot
