// int16 codes on sdot, which does four times as many products as smlal.
//
// A code is 256 * high + low + 128, for two signed bytes, and each of those has sums of its own. An int16
// weight is 256 * high + low, and each of those gets a pass over the chunk. The sums wrap on the way, but the
// last value fits and so is exact.
#include "runtime/cpu/kernels/generic/gemm.h"
#include "runtime/cpu/kernels/neon/vector.h"
#include "runtime/cpu/kernels/neondot/multiply.h"

namespace intaglio::kernels::neondot {
namespace {

template <class T>
struct Halves {
  T high;
  T low;
};

[[gnu::always_inline]] inline Halves<int8x16_t> centred(int8x16_t high, int8x16_t low) {
  return {high, veorq_s8(low, vdupq_n_s8(-128))};
}

/// Compilers would join these loads into pairs, with which llvm-mca predicts a slower loop.
[[gnu::always_inline]] inline int8x16_t load_bytes(const void* from) {
  int8x16_t bytes;
  asm("ldr %q0, %1" : "=w"(bytes) : "m"(*static_cast<const int8x16_t*>(from)));
  return bytes;
}

/// With the intrinsic, GCC moves the sums between registers in every round.
template <int kLane>
[[gnu::always_inline]] inline int32x4_t dot_by_lane(int32x4_t sum, int8x16_t columns, int8x16_t codes) {
  asm("sdot %0.4s, %1.16b, %2.4b[%3]" : "+w"(sum) : "w"(columns), "w"(codes), "i"(kLane));
  return sum;
}

/// Four int16 by four weights, which are stored as `kPlanes` planes of bytes (see `pack_byte_planes`).
template <int kPlanes>
struct WideQuads {
  using Vector = int32x4_t;
  using Word = std::conditional_t<kPlanes == 1, int32_t, int64_t>;
  static constexpr DType kActivations = DType::i16;
  static constexpr int64_t kElementsPerWord = 4;
  /// By the number of vectors in a panel.
  static constexpr int kBlockRows[5] = {0, 4, 4, 2, 2};

  /// What the 128 in each code adds.
  static Vector start(const Word* weights, int64_t stride, int64_t words) {
    Vector sum{};
    for (int64_t plane = 0; plane < kPlanes; ++plane) {
      sum = vshlq_n_s32(sum, 8);
      for (int64_t word = 0; word < words; ++word)
        sum = vdotq_s32(sum, load_bytes(weights + word * stride + 2 * plane), vdupq_n_s8(1));
    }
    return vshlq_n_s32(sum, 7);
  }

  template <int kRows, int kVectors>
  [[gnu::always_inline]] static void sum_chunk(Vector (&sums)[kRows][kVectors],
                                               const Vector (&starts)[kVectors],
                                               const char* const (&patches)[kRows], const Stretch*& stretch,
                                               const Word*& weights) {
    Halves<Vector> parts[kRows * kVectors]{};
    add_pass<kRows, kVectors>(parts, patches, stretch, weights);
    if constexpr (kPlanes == 2) {
      unrolled<kRows * kVectors>(
          [&](int i) { parts[i] = {vshlq_n_s32(parts[i].high, 8), vshlq_n_s32(parts[i].low, 8)}; });
      add_pass<kRows, kVectors>(parts, patches, stretch, weights + 2);
    }
    unrolled<kRows * kVectors>([&](int i) {
      const Vector sum = neon::Vector::add(vshlq_n_s32(parts[i].high, 8), parts[i].low);
      sums[i / kVectors][i % kVectors] = neon::Vector::add(sum, starts[i % kVectors]);
    });
    do {
      weights += stretch->words * 4 * kVectors;
    } while (!(stretch++)->ends_chunk);
  }

 private:
  template <int kWord, int kRows, int kVectors>
  [[gnu::always_inline]] static void add_word(Halves<Vector> (&parts)[kRows * kVectors],
                                              const Halves<int8x16_t> (&codes)[kRows], const Word* weights) {
    int8x16_t columns[kVectors];
    unrolled<kVectors>([&](int v) { columns[v] = load_bytes(weights + 4 * (kWord * kVectors + v)); });
    unrolled<kRows * kVectors>([&](int i) __attribute__((always_inline)) {
      parts[i].high = dot_by_lane<kWord>(parts[i].high, columns[i % kVectors], codes[i / kVectors].high);
      parts[i].low = dot_by_lane<kWord>(parts[i].low, columns[i % kVectors], codes[i / kVectors].low);
    });
  }

  template <int kRows, int kVectors>
  [[gnu::always_inline]] static void add_pass(Halves<Vector> (&parts)[kRows * kVectors],
                                              const char* const (&patches)[kRows], const Stretch* stretch,
                                              const Word* weights) {
    Halves<int8x16_t> codes[kRows];
    do {
      int64_t offset = stretch->offset_bytes;
      int64_t words = stretch->words;
      for (; words >= 4; words -= 4, offset += 32, weights += 16 * kVectors) {
        unrolled<kRows>([&](int row) {
          const int8x16x2_t bytes = vld2q_s8(reinterpret_cast<const int8_t*>(patches[row] + offset));
          codes[row] = centred(bytes.val[1], bytes.val[0]);
        });
        add_word<0, kRows, kVectors>(parts, codes, weights);
        add_word<1, kRows, kVectors>(parts, codes, weights);
        add_word<2, kRows, kVectors>(parts, codes, weights);
        add_word<3, kRows, kVectors>(parts, codes, weights);
      }
      for (; words > 0; --words, offset += 8, weights += 4 * kVectors) {
        unrolled<kRows>([&](int row) {
          const int8x8_t word = vld1_s8(reinterpret_cast<const int8_t*>(patches[row] + offset));
          const int8x16_t twice = vcombine_s8(word, word);
          codes[row] = centred(vuzp2q_s8(twice, twice), vuzp1q_s8(twice, twice));
        });
        add_word<0, kRows, kVectors>(parts, codes, weights);
      }
    } while (!(stretch++)->ends_chunk);
  }
};

}  // namespace

void multiply_wide_codes(const GemmArgs& args) { multiply<neon::Vector, WideQuads<1>>(args); }
void multiply_wide(const GemmArgs& args) { multiply<neon::Vector, WideQuads<2>>(args); }

}  // namespace intaglio::kernels::neondot
