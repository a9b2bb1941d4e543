#include "runtime/cpu/kernels/zen2/multiply.h"

#include "runtime/cpu/kernels/avx2/vector.h"
#include "runtime/cpu/kernels/generic/gemm_with_epilogue.h"

namespace intaglio::kernels::zen2 {
namespace {

/// A type of its own gives this file its own instantiations.
struct Avx2 : avx2::Vector {};
using Ints = Avx2::Ints;

/// The low bytes of this many terms add up to an int16.
constexpr int64_t kMostTerms = 128;

[[gnu::always_inline]] inline Ints add_shorts(Ints sum, __m256i terms) {
  // Assembly forces the sum to be updated in place, since there is no register to spare for a copy.
  asm("vpaddw %1, %0, %0" : "+x"(sum) : "x"(terms));
  return sum;
}

/// Adds the int16 terms of vpmaddubsw without the second multiplication that would widen them. `wrapped`
/// takes the terms and wraps around, and `high` takes their high bytes.
[[gnu::always_inline]] inline void add_split(Ints& wrapped, Ints& high, Ints codes, Ints weights) {
  const __m256i terms = _mm256_maddubs_epi16(__m256i(codes), __m256i(weights));
  wrapped = add_shorts(wrapped, terms);
  high = add_shorts(high, _mm256_srai_epi16(terms, 8));
}

/// The two tell the sum of the low bytes, and so the exact sum.
[[gnu::always_inline]] inline Ints whole_sum(Ints wrapped, Ints high) {
  const __m256i low = _mm256_sub_epi16(__m256i(wrapped), _mm256_slli_epi16(__m256i(high), 8));
  return Ints(_mm256_add_epi32(_mm256_madd_epi16(low, _mm256_set1_epi16(1)),
                               _mm256_madd_epi16(__m256i(high), _mm256_set1_epi16(256))));
}

/// The product for small pairs, in which as many sums are split as the registers allow.
struct SplitProduct : SmallPairProduct<Avx2> {
  /// By the number of vectors in a panel.
  static constexpr int kBlockRows[3] = {0, 6, 3};

  /// Where the registers do not suffice for all, every second sum is split.
  static constexpr bool is_split(int sum, int sums) {
    return 2 * sums <= Avx2::kAccumulators || sum % 2 == 0;
  }

  /// Sums up to `kMostTerms` words from `offset` on, and moves past them. Returns whether the chunk has
  /// ended.
  template <int kRows, int kVectors>
  [[gnu::always_inline]] static bool sum_piece(Ints (&sums)[kRows][kVectors],
                                               const char* const (&patches)[kRows], const Stretch*& stretch,
                                               int64_t& offset, const Word*& weights) {
    constexpr int kSums = kRows * kVectors;
    Ints wrapped[kSums];
    Ints high[kSums];
#pragma GCC unroll 8
    for (int i = 0; i < kSums; ++i) wrapped[i] = high[i] = Ints{};
    int64_t room = 4 * kMostTerms;
    for (;; offset = stretch->offset_bytes) {
      int64_t end = stretch->offset_bytes + 4 * stretch->words;
      room -= end - offset;
      if (room < 0) end += room;
      for (; offset < end; offset += 4, weights = opaque<Avx2>(weights + kVectors * Avx2::kLanes)) {
#pragma GCC unroll 8
        for (int row = 0; row < kRows; ++row) {
          // Each product reads its weights from memory, since no register is left for them.
          weights = opaque<Avx2>(weights);
          const Ints codes = broadcast(patches[row] + offset);
#pragma GCC unroll 2
          for (int v = 0; v < kVectors; ++v) {
            const int i = row * kVectors + v;
            const Ints columns = Avx2::load(weights + v * Avx2::kLanes);
            if (is_split(i, kSums)) {
              add_split(wrapped[i], high[i], codes, columns);
            } else {
              wrapped[i] = add(wrapped[i], codes, columns);
            }
          }
        }
      }
      if (room < 0 || (stretch++)->ends_chunk) break;
    }
#pragma GCC unroll 8
    for (int i = 0; i < kSums; ++i)
      sums[i / kVectors][i % kVectors] = is_split(i, kSums) ? whole_sum(wrapped[i], high[i]) : wrapped[i];
    return room >= 0;
  }

  template <int kRows, int kVectors>
  [[gnu::always_inline]] static void sum_chunk(Ints (&sums)[kRows][kVectors],
                                               const Ints (& /*starts*/)[kVectors],
                                               const char* const (&patches)[kRows], const Stretch*& stretch,
                                               const Word*& weights) {
    int64_t offset = stretch->offset_bytes;
    // The sums of earlier pieces are volatile, so that they take no registers.
    volatile Ints before[kRows * kVectors];
    for (bool is_first = true;; is_first = false) {
      const bool has_ended = sum_piece(sums, patches, stretch, offset, weights);
      if (!is_first) [[unlikely]] {
#pragma GCC unroll 8
        for (int i = 0; i < kRows * kVectors; ++i) sums[i / kVectors][i % kVectors] += before[i];
      }
      if (has_ended) [[likely]]
        return;
#pragma GCC unroll 8
      for (int i = 0; i < kRows * kVectors; ++i) before[i] = sums[i / kVectors][i % kVectors];
    }
  }
};

}  // namespace

void multiply_bytes(const GemmArgs& args) { multiply<Avx2, SplitProduct>(args); }
void multiply_bytes_into(const GemmArgs& args, const RegisterEpilogue& epilogue) {
  multiply_into<Avx2, SplitProduct>(args, epilogue);
}

}  // namespace intaglio::kernels::zen2
