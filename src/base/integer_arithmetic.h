#pragma once

#include "base/function.h"

namespace intaglio::arithmetic {

/// Whether the function is defined on integers and booleans.
bool takes_integers(Function function);

/// The value of a pointwise function on integers of any width, which the caller then narrows.
/// Overflow wraps, division truncates, and division by zero gives 0.
int64_t evaluate_integers(Function function, int64_t a, int64_t b, int64_t c);

}  // namespace intaglio::arithmetic
