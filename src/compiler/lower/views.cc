#include "compiler/lower/views.h"

#include <algorithm>

#include "support/shape.h"

namespace intaglio::lower {

std::optional<View> reshaped(const View& view, const Shape& shape) {
  View result = view;
  result.shape = shape;
  result.strides = dense_strides(shape);
  result.lengths.clear();
  if (element_count(shape) == 0) return result;

  // From the innermost axis out, each new axis takes its elements from a stretch of evenly spaced old ones.
  int64_t next_old = std::ssize(view.shape) - 1;
  int64_t stretch = 1;
  int64_t stride = 1;
  for (int64_t axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    for (; stretch % shape[axis] != 0; --next_old) {
      if (view.shape[next_old] == 1) continue;
      if (stretch == 1) stride = view.strides[next_old];
      if (view.strides[next_old] != stride * stretch) return std::nullopt;
      stretch *= view.shape[next_old];
    }
    result.strides[axis] = stride;
    stride *= shape[axis];
    stretch /= shape[axis];
  }
  return result;
}

View transposed(const View& view, const Shape& order) {
  View result = view;
  result.shape = permuted(view.shape, order);
  result.strides = permuted(view.strides, order);
  if (!view.lengths.empty()) result.lengths = permuted(view.lengths, order);
  return result;
}

View sliced(const View& view, int64_t axis, int64_t start, int64_t count, int64_t step) {
  View result = view;
  result.shape[axis] = count;
  result.strides[axis] *= step;
  if (element_count(result.shape) > 0) result.offset += start * view.strides[axis] * size_of(view.dtype);
  return result;
}

View broadcast(const View& view, const Shape& shape) {
  View result = view;
  result.shape = shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (view.shape[axis] == 1) result.strides[axis] = 0;
  }
  return result;
}

std::optional<View> repeated(const View& view, int64_t count, int64_t times) {
  int64_t axis = std::ssize(view.shape);
  int64_t block = 1;
  while (axis > 0 && block < count) block *= view.shape[--axis];
  if (block != count || std::ssize(view.shape) == kMaxRank) return std::nullopt;
  View result = view;
  result.shape.insert(result.shape.begin() + axis, times);
  result.strides.insert(result.strides.begin() + axis, 0);
  return result;
}

std::optional<View> stacked(std::span<const View> parts, int64_t axis) {
  View result = parts.front();
  const auto is_alike = [&](View part) {
    part.offset = result.offset;
    return part == result;
  };
  if (!result.lengths.empty() || !std::ranges::all_of(parts, is_alike)) return std::nullopt;

  // `apart` is how many parts lie between neighbours on the axis that is added next.
  for (size_t apart = 1, count = 0; apart < parts.size(); apart *= count) {
    const int64_t spacing = parts[apart].offset - result.offset;
    const auto continues = [&](size_t part) {
      return parts[part].offset == parts[part - apart].offset + spacing;
    };
    for (count = 2; count * apart < parts.size() && continues(count * apart);) ++count;
    if (spacing < 0 || parts.size() % (count * apart) != 0 || std::ssize(result.shape) == kMaxRank)
      return std::nullopt;
    for (size_t part = 0; part < parts.size(); part += apart) {
      if (part % (count * apart) != 0 && !continues(part)) return std::nullopt;
    }
    result.shape.insert(result.shape.begin() + axis, static_cast<int64_t>(count));
    result.strides.insert(result.strides.begin() + axis, spacing / size_of(result.dtype));
  }
  return result;
}

bool has_rows(const View& view) {
  return view.shape.empty() || view.shape.back() <= 1 || view.strides.back() == 1;
}

bool same_elements(const View& a, const View& b) { return broadcast(a, a.shape) == broadcast(b, b.shape); }

}  // namespace intaglio::lower
