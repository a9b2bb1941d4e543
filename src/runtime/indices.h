// Indices that come with the data, and so are checked in every run.
#pragma once

#include "runtime/operation.h"

namespace intaglio::runtime {

/// A negative index counts from the end.
inline int64_t from_start(int64_t index, int64_t size) { return index < 0 ? index + size : index; }

/// Throws unless each of the int64 `indices` is in [-size, size).
void check_indices(const Operand& indices, int64_t size);

}  // namespace intaglio::runtime
