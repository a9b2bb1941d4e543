// Lays out the right-hand side of a matrix product as `kernels::GemmArgs::weights` describes.
#pragma once

#include <algorithm>

#include "base/shape.h"
#include "kernels/kernels.h"

namespace intaglio::runtime {

template <class T>
struct StridedMatrix {
  const T* data;
  int64_t depth;
  int64_t columns;
  int64_t depth_stride;
  int64_t column_stride;
};

/// Writes `round_up(depth, 4 / sizeof(Packed))` by `round_up(columns, lanes)` elements; the excess is zero.
template <class Packed, class T>
void pack_panels(const kernels::Kernels& kernels, const StridedMatrix<T>& matrix, Packed* packed) {
  constexpr int64_t kPerWord = 4 / sizeof(Packed);
  for (int64_t first = 0; first < matrix.columns; first += kernels.panel_columns) {
    const int64_t columns = std::min(kernels.panel_columns, matrix.columns - first);
    const int64_t width = round_up(columns, kernels.lanes);
    for (int64_t k = 0; k < matrix.depth; k += kPerWord, packed += width * kPerWord) {
      const int64_t count = std::min(kPerWord, matrix.depth - k);
      const T* source = matrix.data + k * matrix.depth_stride + first * matrix.column_stride;
      if (count < kPerWord || columns < width) std::fill_n(packed, width * kPerWord, Packed{});
      for (int64_t column = 0; column < columns; ++column, source += matrix.column_stride) {
        for (int64_t i = 0; i < count; ++i) packed[column * kPerWord + i] = source[i * matrix.depth_stride];
      }
    }
  }
}

}  // namespace intaglio::runtime
