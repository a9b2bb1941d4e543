#include "runtime/cpu/kernels/neoni8mm/multiply.h"

#include "runtime/cpu/kernels/generic/gemm_with_epilogue.h"
#include "runtime/cpu/kernels/neon/vector.h"

namespace intaglio::kernels::neoni8mm {
namespace {

/// usmmla multiplies eight codes of two rows by eight weights of two columns, into a tile of 2x2 sums.
struct Octets {
  using Vector = int32x4_t;
  using Word = int64_t;
  static constexpr DType kActivations = DType::u8;
  static constexpr int64_t kElementsPerWord = 8;
  /// By the number of vectors in a panel.
  static constexpr int kBlockRows[5] = {0, 8, 8, 8, 6};

  template <int kRows, int kVectors>
  [[gnu::always_inline]] static void sum_chunk(Vector (&sums)[kRows][kVectors],
                                               const Vector (& /*starts*/)[kVectors],
                                               const char* const (&patches)[kRows], const Stretch*& stretch,
                                               const Word*& weights) {
    constexpr int kPairs = (kRows + 1) / 2;
    const auto codes_at = [&](int row, int64_t offset) {
      return vld1_u8(reinterpret_cast<const uint8_t*>(patches[row < kRows ? row : kRows - 1] + offset));
    };
    Vector tiles[kPairs][2 * kVectors]{};
    do {
      const int64_t end = stretch->offset_bytes + 8 * stretch->words;
      for (int64_t offset = stretch->offset_bytes; offset < end; offset += 8, weights += 4 * kVectors) {
        uint8x16_t codes[kPairs];
        unrolled<kPairs>([&](int pair) __attribute__((always_inline)) {
          codes[pair] = vcombine_u8(codes_at(2 * pair, offset), codes_at(2 * pair + 1, offset));
        });
        unrolled<2 * kVectors>([&](int tile) __attribute__((always_inline)) {
          const int8x16_t columns = vld1q_s8(reinterpret_cast<const int8_t*>(weights + 2 * tile));
          unrolled<kPairs>([&](int pair) __attribute__((always_inline)) {
            tiles[pair][tile] = vusmmlaq_s32(tiles[pair][tile], codes[pair], columns);
          });
        });
      }
    } while (!(stretch++)->ends_chunk);

    unrolled<kRows * kVectors>([&](int i) __attribute__((always_inline)) {
      const int row = i / kVectors;
      const int64x2_t left = vreinterpretq_s64_s32(tiles[row / 2][i % kVectors * 2]);
      const int64x2_t right = vreinterpretq_s64_s32(tiles[row / 2][i % kVectors * 2 + 1]);
      sums[row][i % kVectors] =
          vreinterpretq_s32_s64(row % 2 == 0 ? vzip1q_s64(left, right) : vzip2q_s64(left, right));
    });
  }
};

}  // namespace

void multiply_bytes(const GemmArgs& args) { multiply<neon::Vector, Octets>(args); }
void multiply_bytes_into(const GemmArgs& args, const RegisterEpilogue& epilogue) {
  multiply_into<neon::Vector, Octets>(args, epilogue);
}

}  // namespace intaglio::kernels::neoni8mm
