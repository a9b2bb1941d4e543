// Transposes matrices, as a template over an instruction set V.
#pragma once

#include <utility>

#include "runtime/cpu/kernels/generic/copy_short.h"
#include "runtime/cpu/kernels/generic/store_block.h"

namespace intaglio::kernels {

/// Elements from `a` and `b` in turn, starting at `kFirst` in each.
template <int kFirst, class Row, int... kLane>
[[gnu::always_inline]] inline Row zip(Row a, Row b, std::integer_sequence<int, kLane...> /*lanes*/) {
  // Clang has only the first of these, and GCC 11 only the second.
#ifdef __clang__
  return __builtin_shufflevector(a, b, (kFirst + kLane / 2 + kLane % 2 * sizeof...(kLane))...);
#else
  return __builtin_shuffle(a, b, Row{(kFirst + kLane / 2 + kLane % 2 * sizeof...(kLane))...});
#endif
}

/// Zipping the upper rows with the lower ones, once for each bit of an index, transposes a square.
template <class V, class T, int kSide>
[[gnu::always_inline]] inline void transpose_square(const char* from, int64_t from_stride, char* to,
                                                    int64_t to_stride) {
  typedef T Row __attribute__((vector_size(sizeof(T) * kSide)));  // NOLINT(modernize-use-using): GCC needs it
  constexpr auto kLanes = std::make_integer_sequence<int, kSide>();
  Row rows[kSide];
  unrolled<kSide>([&](int i) { __builtin_memcpy(&rows[i], from + i * from_stride, sizeof(Row)); });
  unrolled<__builtin_ctz(kSide)>([&](int /*bit*/) {
    Row zipped[kSide];
    unrolled<kSide / 2>([&](int i) {
      zipped[2 * i] = zip<0>(rows[i], rows[i + kSide / 2], kLanes);
      zipped[2 * i + 1] = zip<kSide / 2>(rows[i], rows[i + kSide / 2], kLanes);
    });
    unrolled<kSide>([&](int i) { rows[i] = zipped[i]; });
  });
  unrolled<kSide>([&](int i) { __builtin_memcpy(to + i * to_stride, &rows[i], sizeof(Row)); });
}

/// For a side that is too short for squares. The inner loop runs along the other.
template <class V, class T>
[[gnu::always_inline]] inline void transpose_singly(const void* from, int64_t from_stride, void* to,
                                                    int64_t to_stride, int64_t rows, int64_t count) {
  const auto copy = [&](int64_t row, int64_t column) {
    copy_piece<V, sizeof(T)>(static_cast<const char*>(from) + column * from_stride + sizeof(T) * row,
                             static_cast<char*>(to) + row * to_stride + sizeof(T) * column);
  };
  for (int64_t row = 0; rows < count && row < rows; ++row) {
#pragma GCC unroll 4
    for (int64_t column = 0; column < count; ++column) copy(row, column);
  }
  for (int64_t column = 0; rows >= count && column < count; ++column) {
#pragma GCC unroll 4
    for (int64_t row = 0; row < rows; ++row) copy(row, column);
  }
}

/// The last square in each direction overlaps the one before. Narrower vectors than 16 lanes cannot zip their
/// halves in one instruction, and keep to rows of 16 bytes.
template <class V, class T, int kSide = V::kLanes == 16 && sizeof(T) == 4 ? 16 : 16 / sizeof(T)>
[[gnu::flatten]] void transpose(const void* from, int64_t from_stride, void* to, int64_t to_stride,
                                int64_t rows, int64_t count) {
  if (rows < kSide || count < kSide) {
    if constexpr (kSide > 4 && kSide * sizeof(T) > 8)
      return transpose<V, T, kSide / 2>(from, from_stride, to, to_stride, rows, count);
    return transpose_singly<V, T>(from, from_stride, to, to_stride, rows, count);
  }
  // In pieces, so that the cache lines of one piece of the source serve all rows.
  constexpr int64_t kPiece = 64;
  for (int64_t first = 0; first < count; first += kPiece) {
    for (int64_t next_row = 0; next_row < rows; next_row += kSide) {
      const int64_t row = next_row + kSide > rows ? rows - kSide : next_row;
      for (int64_t next = first; next < first + kPiece && next < count; next += kSide) {
        const int64_t column = next + kSide > count ? count - kSide : next;
        transpose_square<V, T, kSide>(
            static_cast<const char*>(from) + column * from_stride + sizeof(T) * row, from_stride,
            static_cast<char*>(to) + row * to_stride + sizeof(T) * column, to_stride);
      }
    }
  }
}

}  // namespace intaglio::kernels
