#pragma once

#include "runtime/cpu/kernels/kernels.h"
#include "runtime/cpu/walk.h"

namespace intaglio::runtime {

/// Copies between two layouts of one shape, as a list of blocks that threads can share.
class StridedCopy {
 public:
  StridedCopy(const kernels::Kernels& kernels, std::span<const int64_t> shape, const int64_t* from_strides,
              const int64_t* to_strides, int64_t element_bytes);

  /// A row is a stretch of elements at one stride in both layouts.
  [[nodiscard]] int64_t rows() const { return rows_.count(); }
  [[nodiscard]] int64_t columns() const { return columns_; }

  void copy_rows(const std::byte* from, std::byte* to, int64_t begin, int64_t end) const;

  /// Walks over the starts of the rows, in the source and in the target.
  [[nodiscard]] const Walk& walk() const { return rows_; }
  [[nodiscard]] int64_t from_stride() const { return from_stride_; }
  [[nodiscard]] int64_t to_stride() const { return to_stride_; }

 private:
  const kernels::Kernels& kernels_;
  int64_t element_bytes_;
  Walk rows_;
  int64_t columns_;
  int64_t from_stride_;
  int64_t to_stride_;
};

}  // namespace intaglio::runtime
