// Transposes 32-bit words, as a template over an instruction set V.
#pragma once

#include <utility>

#include "runtime/cpu/kernels/generic/copy_short.h"
#include "runtime/cpu/kernels/generic/store_block.h"

namespace intaglio::kernels {

/// Words from `a` and `b` in turn, starting at `kFirst` in each.
template <int kFirst, class Words, int... kLane>
[[gnu::always_inline]] inline Words zip(Words a, Words b, std::integer_sequence<int, kLane...> /*lanes*/) {
  return __builtin_shufflevector(a, b, (kFirst + kLane / 2 + kLane % 2 * sizeof...(kLane))...);
}

/// Zipping the upper rows with the lower ones, once for each bit of an index, transposes a square.
template <class V, int kSide>
[[gnu::always_inline]] inline void transpose_square(const char* from, int64_t from_stride, char* to,
                                                    int64_t to_stride) {
  typedef uint32_t Words
      __attribute__((vector_size(4 * kSide)));  // NOLINT(modernize-use-using): GCC needs it
  constexpr auto kLanes = std::make_integer_sequence<int, kSide>();
  Words rows[kSide];
  unrolled<kSide>([&](int i) { __builtin_memcpy(&rows[i], from + i * from_stride, sizeof(Words)); });
  unrolled<__builtin_ctz(kSide)>([&](int /*bit*/) {
    Words zipped[kSide];
    unrolled<kSide / 2>([&](int i) {
      zipped[2 * i] = zip<0>(rows[i], rows[i + kSide / 2], kLanes);
      zipped[2 * i + 1] = zip<kSide / 2>(rows[i], rows[i + kSide / 2], kLanes);
    });
    unrolled<kSide>([&](int i) { rows[i] = zipped[i]; });
  });
  unrolled<kSide>([&](int i) { __builtin_memcpy(to + i * to_stride, &rows[i], sizeof(Words)); });
}

/// For a side that is too short for squares. The inner loop runs along the other.
template <class V>
[[gnu::always_inline]] inline void transpose_singly(const void* from, int64_t from_stride, void* to,
                                                    int64_t to_stride, int64_t rows, int64_t count) {
  const auto copy = [&](int64_t row, int64_t word) {
    copy_piece<V, 4>(static_cast<const char*>(from) + word * from_stride + 4 * row,
                     static_cast<char*>(to) + row * to_stride + 4 * word);
  };
  for (int64_t row = 0; rows < count && row < rows; ++row) {
#pragma GCC unroll 4
    for (int64_t word = 0; word < count; ++word) copy(row, word);
  }
  for (int64_t word = 0; rows >= count && word < count; ++word) {
#pragma GCC unroll 4
    for (int64_t row = 0; row < rows; ++row) copy(row, word);
  }
}

/// The last square in each direction overlaps the one before. Narrower vectors than 16 lanes cannot zip their
/// halves in one instruction, and keep to squares of four.
template <class V, int kSide = V::kLanes == 16 ? 16 : 4>
[[gnu::flatten]] void transpose_words(const void* from, int64_t from_stride, void* to, int64_t to_stride,
                                      int64_t rows, int64_t count) {
  if (rows < kSide || count < kSide) {
    if constexpr (kSide > 4)
      return transpose_words<V, kSide / 2>(from, from_stride, to, to_stride, rows, count);
    return transpose_singly<V>(from, from_stride, to, to_stride, rows, count);
  }
  // In pieces, so that the cache lines of one piece of the source serve all rows.
  constexpr int64_t kPiece = 64;
  for (int64_t first = 0; first < count; first += kPiece) {
    for (int64_t next_row = 0; next_row < rows; next_row += kSide) {
      const int64_t row = next_row + kSide > rows ? rows - kSide : next_row;
      for (int64_t next = first; next < first + kPiece && next < count; next += kSide) {
        const int64_t word = next + kSide > count ? count - kSide : next;
        transpose_square<V, kSide>(static_cast<const char*>(from) + word * from_stride + 4 * row, from_stride,
                                   static_cast<char*>(to) + row * to_stride + 4 * word, to_stride);
      }
    }
  }
}

}  // namespace intaglio::kernels
