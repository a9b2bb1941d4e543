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
    transpose(static_cast<const float*>(source.data) + first * source.row_stride + column, source.row_stride,
              columns[0], kTurnedRows, rows, count);
    return rows;
  }

  [[gnu::noinline]] void give_back(float* output, int64_t stride, int64_t rows, int64_t count) const {
    transpose(columns[0], kTurnedRows, output, stride, count, rows);
  }

  float columns[kTurnedColumns][kTurnedRows]{};

 private:
  /// The source has `rows` rows of `count` elements.
  [[gnu::always_inline]] static void transpose(const float* from, int64_t from_stride, float* to,
                                               int64_t to_stride, int64_t rows, int64_t count) {
    if (rows >= 4 && count >= 4)
      return transpose_words<V>(from, 4 * from_stride, to, 4 * to_stride, count, rows);
    const auto copy = [](const float* source, int64_t step, float* target, int64_t target_step,
                         int64_t length) {
#pragma GCC unroll 4
      for (int64_t i = 0; i < length; ++i) target[i * target_step] = source[i * step];
    };
    for (int64_t i = 0; count < rows && i < count; ++i)
      copy(from + i, from_stride, to + i * to_stride, 1, rows);
    for (int64_t i = 0; count >= rows && i < rows; ++i)
      copy(from + i * from_stride, 1, to + i, to_stride, count);
  }
};

}  // namespace intaglio::kernels
