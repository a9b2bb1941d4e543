// Decides whether an array has an input's shape, and if not, what probably went wrong.
#pragma once

#include <string>

#include "intaglio/tensor.hpp"

namespace intaglio {

/// True for the same rank and sizes. A negative size in `expected` stands for any.
bool shape_matches(std::span<const int64_t> found, std::span<const int64_t> expected);

/// Returns `found`, with a batch axis of 1 if it lacks one. Throws unless the result matches `expected`.
Shape fit_shape(const Shape& found, const Shape& expected, const std::string& input,
                const std::string& origin);

}  // namespace intaglio
