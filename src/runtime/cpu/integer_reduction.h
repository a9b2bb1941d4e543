#pragma once

#include "numerics/function.h"
#include "runtime/cpu/operation.h"

namespace intaglio::runtime {

/// Reduces one axis of the first input. Integers give the same result in any order, so the loops take the
/// fastest.
void reduce_integers(const Invocation& call, DType dtype, int64_t axis, Reduction reduction);

}  // namespace intaglio::runtime
