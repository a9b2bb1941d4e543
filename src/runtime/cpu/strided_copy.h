#pragma once

#include "runtime/cpu/matrix_copy.h"
#include "runtime/cpu/walk.h"

namespace intaglio::runtime {

/// Copies between two layouts of one shape, as a list of blocks that threads can share.
class StridedCopy {
 public:
  /// `owns_target` promises that nothing else writes between the target's elements meanwhile.
  StridedCopy(const kernels::Kernels& kernels, std::span<const int64_t> shape, const int64_t* from_strides,
              const int64_t* to_strides, int64_t element_bytes, bool owns_target = false);

  /// A row is a stretch of elements at one stride in both layouts.
  [[nodiscard]] int64_t rows() const { return rows_.count(); }
  [[nodiscard]] int64_t columns() const { return matrix_.across.size; }

  void copy_rows(const std::byte* from, std::byte* to, int64_t begin, int64_t end) const;

  /// Walks over the starts of the rows, in the source and in the target.
  [[nodiscard]] const Walk& walk() const { return rows_; }
  [[nodiscard]] int64_t from_stride() const { return matrix_.across.from_stride; }
  [[nodiscard]] int64_t to_stride() const { return matrix_.across.to_stride; }
  [[nodiscard]] bool is_transposition() const { return matrix_.is_transposition(); }

 private:
  const kernels::Kernels& kernels_;
  Walk rows_;
  MatrixCopy matrix_;
};

}  // namespace intaglio::runtime
