// Indices that come with the data, and so are checked in every run.
#pragma once

#include "runtime/cpu/operation.h"

namespace intaglio::runtime {

/// A negative index counts from the end. The result is in range even if a crafted file has changed the index
/// since it was checked.
inline int64_t from_start(int64_t index, int64_t size) {
  return std::min<uint64_t>(index < 0 ? index + size : index, size - 1);
}

/// Throws unless each of the int64 `indices` is in [-size, size).
void check_indices(const Operand& indices, int64_t size);
/// Checks them likewise, and writes each as it counts from the start.
void wrap_indices(const Operand& indices, int64_t size, const Operand& output);

}  // namespace intaglio::runtime
