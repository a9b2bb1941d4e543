// Other ways to address the same memory.
#pragma once

#include <optional>
#include <span>

#include "program/program.h"

namespace intaglio::lower {

/// The result has every axis at its capacity. Nothing, if no strides can describe it.
std::optional<View> reshaped(const View& view, const Shape& shape);
View transposed(const View& view, const Shape& order);
View sliced(const View& view, int64_t axis, int64_t start, int64_t count, int64_t step = 1);
/// Repeats axes of size 1.
View broadcast(const View& view, const Shape& shape);
/// Repeats each block of `count` elements, on a new axis. Nothing, if the last axes do not make up a block.
std::optional<View> repeated(const View& view, int64_t count, int64_t times);
/// The parts of a concatenation as one view, with new axes before `axis`. The parts must be static, differ
/// only in offset, and start at the rising points of a grid, as the slices of a space-to-depth do. Nothing,
/// if they do not or the rank would be too high.
std::optional<View> stacked(std::span<const View> parts, int64_t axis);

/// Whether the last axis is contiguous.
bool has_rows(const View& view);
/// Whether each element of one is at the address of the same element of the other.
bool same_elements(const View& a, const View& b);

}  // namespace intaglio::lower
