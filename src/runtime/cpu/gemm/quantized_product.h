// The int8 product of two float matrices that are both known only at run time.
#pragma once

#include "runtime/cpu/kernels/panels.h"

namespace intaglio::runtime {

/// Each row of the left matrix and each column of the right one is rounded at a scale of its own. The object
/// only lays out the scratch memory, which holds all that a run changes.
class QuantizedProduct {
 public:
  /// The sizes are the largest that a run will have.
  QuantizedProduct(const kernels::Kernels& kernels, arithmetic::RowCodes left, int64_t rows, int64_t depth,
                   int64_t columns);

  /// A multiple of 64.
  [[nodiscard]] int64_t scratch_bytes() const { return scratch_bytes_; }

  /// Rounds and packs the right matrix. The `depth` elements of each column follow each other.
  void set_right(const float* right, int64_t depth, int64_t columns, std::byte* scratch) const;
  void set_left(const float* left, int64_t stride, int64_t rows, int64_t depth, std::byte* scratch) const;
  /// The left matrix is the softmax of `scores` times their rows' `factors`. The scores are overwritten.
  void set_left_to_softmax(float* scores, int64_t stride, int64_t rows, int64_t depth, const float* factors,
                           std::byte* scratch) const;
  [[nodiscard]] const float* left_scales(const std::byte* scratch) const {
    return reinterpret_cast<const float*>(scratch + left_scales_);
  }

  /// Where some columns of the product go. `first_column` is a multiple of `kTileColumns`, and rows are
  /// padded to whole vectors.
  struct Result {
    float* data;
    int64_t stride;
    int64_t rows;
    int64_t first_column;
    int64_t columns;
  };
  /// The result's rows still lack `left_scales`, which `scale_rows` applies.
  void multiply(int64_t depth, const Result& result, const std::byte* scratch) const;
  void scale_rows(const Result& result, const std::byte* scratch) const;

 private:
  /// Reserves scratch memory, and gives its offset.
  int64_t reserve(int64_t bytes);
  [[nodiscard]] int64_t padded(int64_t depth) const { return round_up(depth, product_.tile_depth); }

  const kernels::Kernels& kernels_;
  const kernels::Product& product_;
  arithmetic::RowCodes left_;
  int64_t scratch_bytes_ = 0;
  // These are offsets in the scratch memory.
  int64_t left_codes_;
  int64_t left_scales_;
  int64_t left_sums_;
  int64_t right_codes_;
  int64_t packed_;
  int64_t multipliers_;
  int64_t biases_;
};

}  // namespace intaglio::runtime
