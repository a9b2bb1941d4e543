// Checks the values of a user's array, and converts it to an input's type where that keeps their meaning.
#pragma once

#include <string>

#include "intaglio/tensor.hpp"

namespace intaglio {

/// Floats convert to floats unless one overflows, and integers to integers if all fit. Anything else throws.
Tensor fit_dtype(Tensor array, DType expected, const std::string& input, const std::string& origin);

/// Throws if the array holds NaN. Infinities pass, since attention masks hold them.
void refuse_nan(const Tensor& array, const std::string& input, const std::string& origin);

}  // namespace intaglio
