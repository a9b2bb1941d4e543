#pragma once

#include "runtime/cpu/kernels/kernels.h"

namespace intaglio::runtime {

/// Strides count elements.
struct CopyAxis {
  int64_t size;
  int64_t from_stride;
  int64_t to_stride;
};

/// Copies a matrix between any two layouts, with the fastest kernel that fits them.
struct MatrixCopy {
  CopyAxis down;
  CopyAxis across;
  int64_t element_bytes;
  /// Whether the bytes between the target's elements may be stored again as they are. No other thread may
  /// write them then.
  bool may_rewrite_gaps = false;

  /// Whether rows become columns, and are long enough for the kernel that transposes.
  [[nodiscard]] bool is_transposition() const;

  void run(const kernels::Kernels& kernels, const std::byte* from, std::byte* to) const;
};

}  // namespace intaglio::runtime
