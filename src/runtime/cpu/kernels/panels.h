// Lays out the right-hand side of a matrix product as `GemmArgs::weights` describes.
#pragma once

#include <algorithm>
#include <span>

#include "runtime/cpu/kernels/kernels.h"
#include "support/shape.h"

namespace intaglio::kernels {

template <class T>
struct StridedMatrix {
  const T* data;
  int64_t depth;
  int64_t columns;
  int64_t depth_stride;
  int64_t column_stride;

  [[nodiscard]] T at(int64_t k, int64_t column) const {
    return data[k * depth_stride + column * column_stride];
  }
  [[nodiscard]] StridedMatrix transposed() const {
    return {data, columns, depth, column_stride, depth_stride};
  }
};

/// Packs one panel of four-byte words with a kernel. False unless it is a plain copy, or a transpose of whole
/// words.
template <class T>
bool pack_whole_words(const Kernels& kernels, const StridedMatrix<T>& matrix, int64_t width, T* packed) {
  constexpr int64_t kPerWord = 4 / sizeof(T);
  const auto& [data, depth, columns, depth_stride, column_stride] = matrix;
  const bool is_copy = kPerWord == 1 && column_stride == 1;
  if (!is_copy && (depth_stride != 1 || depth % kPerWord != 0)) return false;
  if (columns < width) std::fill_n(packed, depth * width, T{});
  if (is_copy) {
    kernels.copy_bytes(data, 4 * depth_stride, packed, 4 * width, depth, 4 * columns);
  } else {
    kernels.transpose[2](data, column_stride * int64_t{sizeof(T)}, packed, 4 * width, depth / kPerWord,
                         columns);
  }
  return true;
}

/// Writes the matrix row by row, with no gaps.
inline void copy_densely(const Kernels& kernels, const StridedMatrix<float>& matrix, float* dense) {
  if (pack_whole_words(kernels, matrix, matrix.columns, dense)) return;
  for (int64_t k = 0; k < matrix.depth; ++k) {
    for (int64_t column = 0; column < matrix.columns; ++column) *dense++ = matrix.at(k, column);
  }
}

/// Writes each panel as [word][column], with zeros to fill whole words and tiles.
template <class Packed, int64_t kPerWord, class T>
void pack_panels(const Kernels& kernels, const Product& product, const StridedMatrix<T>& matrix,
                 Packed* packed) {
  for (int64_t first = 0; first < matrix.columns; first += product.panel_columns) {
    const int64_t columns = std::min(product.panel_columns, matrix.columns - first);
    const int64_t width = round_up(columns, product.tile_columns);
    if constexpr (std::is_same_v<Packed, T> && kPerWord * sizeof(T) == 4) {
      if (pack_whole_words<T>(kernels,
                              {matrix.data + first * matrix.column_stride, matrix.depth, columns,
                               matrix.depth_stride, matrix.column_stride},
                              width, packed)) {
        packed += matrix.depth * width;
        continue;
      }
    }
    for (int64_t k = 0; k < matrix.depth; k += kPerWord, packed += width * kPerWord) {
      const int64_t count = std::min(kPerWord, matrix.depth - k);
      const T* source = matrix.data + k * matrix.depth_stride + first * matrix.column_stride;
      if (count < kPerWord || columns < width) std::fill_n(packed, width * kPerWord, Packed{});
      const int64_t across = matrix.column_stride;
      if (count == kPerWord && matrix.depth_stride == 1) {
        for (int64_t column = 0; column < columns; ++column) {
#pragma GCC unroll 4
          for (int64_t i = 0; i < kPerWord; ++i) packed[column * kPerWord + i] = source[column * across + i];
        }
        continue;
      }
      for (int64_t i = 0; i < count; ++i, source += matrix.depth_stride) {
        for (int64_t column = 0; column < columns; ++column)
          packed[column * kPerWord + i] = source[column * across];
      }
    }
  }
}

}  // namespace intaglio::kernels
