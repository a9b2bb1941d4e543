// The product of two float matrices whose right-hand side is known only at run time.
#pragma once

#include "runtime/cpu/epilogue/epilogue.h"
#include "runtime/cpu/kernels/panels.h"
#include "runtime/cpu/kernels/registry.h"

namespace intaglio::runtime {

/// Columns of a right-hand side, as `pack_panels` lays them out. One product takes up to `kTileColumns`.
struct PackedColumns {
  const float* data;
  int64_t depth;
  int64_t columns;
};

/// The product writes whole vectors, so the output's rows must be padded.
class FloatProduct {
 public:
  explicit FloatProduct(const kernels::Kernels& kernels)
      : kernels_(kernels), product_(kernels::choose_product(kernels, DType::f32, DType::f32)) {
    scale_by(1);
    zeros_.fill(-0.0F);  // the zero that changes nothing, not even another zero's sign
  }

  /// Makes the product multiply each sum by `factor`.
  void scale_by(float factor) { scales_.fill(factor); }

  /// Packs `columns` columns, from `column` on, of the matrix that starts `offset` elements into `matrices`.
  PackedColumns pack(const Operand& matrices, int64_t offset, int64_t depth, int64_t column, int64_t columns,
                     float* packed) const {
    const int64_t stride = matrices.strides[matrices.rank - 1];
    kernels::pack_panels<float, 1, float>(kernels_, product_,
                                          {matrices.at<float>(offset + column * stride), depth, columns,
                                           matrices.strides[matrices.rank - 2], stride},
                                          packed);
    return {packed, depth, columns};
  }

  /// As `pack`, but uses the matrix in place if it already has the layout of one panel.
  PackedColumns pack_if_needed(const Operand& matrices, int64_t offset, int64_t depth, int64_t column,
                               int64_t columns, float* packed) const {
    const bool is_panel = matrices.strides[matrices.rank - 1] == 1 &&
                          matrices.strides[matrices.rank - 2] == columns &&
                          columns % product_.tile_columns == 0 && columns <= product_.panel_columns;
    if (is_panel) return {matrices.at<float>(offset + column), depth, columns};
    return pack(matrices, offset, depth, column, columns, packed);
  }

  void multiply(const float* left, int64_t left_stride, int64_t rows, const PackedColumns& right,
                float* output, int64_t output_stride) const {
    const kernels::Stretch whole{.words = right.depth};
    product_.multiply({.patches = left,
                       .patch_stride_bytes = left_stride * int64_t{sizeof(float)},
                       .stretches = &whole,
                       .weights = right.data,
                       .depth = right.depth,
                       .multipliers = scales_.data(),
                       .biases = zeros_.data(),
                       .output = output,
                       .output_stride = output_stride,
                       .rows = rows,
                       .columns = round_up(right.columns, product_.tile_columns)});
  }

 private:
  const kernels::Kernels& kernels_;
  const kernels::Product& product_;
  std::array<float, kTileColumns> scales_;
  std::array<float, kTileColumns> zeros_;
};

}  // namespace intaglio::runtime
