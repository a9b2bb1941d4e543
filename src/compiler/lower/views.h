// Other ways to address the same memory.
#pragma once

#include <optional>
#include <span>

#include "compiler/lower/length_slots.h"

namespace intaglio::lower {

/// Whether one of its axes is a size, or one of its strides follows one.
bool follows_sizes(const View& view, const LengthSlots& slots);
/// With dense strides: in the true length of each size, and in the capacity of any other axis.
View densely(View view, const LengthSlots& slots);

/// With the shape and the lengths of `like`. Nothing, if no strides can describe it.
std::optional<View> reshaped(const View& view, const View& like, const LengthSlots& slots);
/// For a view that follows no sizes. The result has every axis at its capacity. Nothing, if no strides can
/// describe it.
std::optional<View> reshaped(const View& view, const Shape& shape);
View transposed(const View& view, const Shape& order);
/// Starts `count` entries further along the axis, times the size in that slot if there is one.
View advanced(View view, int64_t axis, int64_t count, std::optional<int64_t> size = {});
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
