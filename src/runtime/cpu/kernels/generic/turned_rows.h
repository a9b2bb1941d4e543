// Transposes short rows, so that each row has a lane.
#pragma once

#include "runtime/cpu/kernels/generic/transpose.h"

namespace intaglio::kernels {

inline constexpr int kTurnedColumns = arithmetic::kPartials / 2;
inline constexpr int64_t kTurnedRows = 64;

template <class V>
struct TurnedRows {
  /// Takes `count` columns from `column` on, of as many rows from `first` to `end` as fit. Gives the number
  /// of rows.
  [[gnu::noinline]] int64_t take(const Source& source, int64_t first, int64_t end, int64_t column,
                                 int64_t count) {
    const int64_t rows = end - first < kTurnedRows ? end - first : kTurnedRows;
    const float* const from = static_cast<const float*>(source.data) + first * source.row_stride + column;
    const bool is_dense = rows == kTurnedRows && source.row_stride == count;
    if (is_dense && count == 2) {
      take_dense<2>(from, columns[0]);
    } else if (is_dense && count == 3) {
      take_dense<3>(from, columns[0]);
    } else {
      transpose<V, uint32_t>(from, 4 * source.row_stride, columns[0], sizeof columns[0], count, rows);
    }
    return rows;
  }

  [[gnu::noinline]] void give_back(float* output, int64_t stride, int64_t rows, int64_t count) const {
    transpose<V, uint32_t>(columns[0], sizeof columns[0], output, 4 * stride, rows, count);
  }

  /// Rows of 2 or 3 are too short for the squares of `transpose`. With all sizes fixed, the compiler shuffles
  /// them.
  template <int kCount>
  [[gnu::noinline]] static void take_dense(const float* __restrict from, float* __restrict to) {
    for (int64_t row = 0; row < kTurnedRows; ++row) {
#pragma GCC unroll 4
      for (int column = 0; column < kCount; ++column)
        to[column * kTurnedRows + row] = from[row * kCount + column];
    }
  }

  float columns[kTurnedColumns][kTurnedRows]{};
};

}  // namespace intaglio::kernels
