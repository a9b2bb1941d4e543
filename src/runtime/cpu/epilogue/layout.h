// How an epilogue sees its operands as matrices: which axes are rows, and which elements are columns.
#pragma once

#include "runtime/cpu/walk.h"

namespace intaglio::runtime {

/// Operand 0 is the output; the epilogue's own follow.
struct EpilogueLayout {
  /// `row_invariant` lists the operands that kernels read once for all rows. With `follows_kernel`, the
  /// columns are the last axis and the rows keep their order.
  EpilogueLayout(std::span<const int64_t> shape, std::span<const int64_t* const> strides, bool follows_kernel,
                 std::span<const uint16_t> row_invariant);

  Walk rows;
  int64_t columns = 1;
  Walk::Offsets column_strides{};
  /// Whether each operand in `row_invariant` is the same in all columns too.
  bool scales_repeat;
  /// A register epilogue requires this. A last axis of size 1 qualifies only after a kernel.
  bool columns_are_last_axis;
};

}  // namespace intaglio::runtime
