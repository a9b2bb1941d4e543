#include "compiler/lower/views.h"

#include <algorithm>

#include "support/shape.h"

namespace intaglio::lower {
namespace {

Shape factors_of(const View& view, int64_t axis) {
  return view.stride_factors.empty() ? Shape() : view.stride_factors[axis];
}

View tidied(View view) {
  if (std::ranges::all_of(view.stride_factors, &Shape::empty)) view.stride_factors.clear();
  return view;
}

/// A number of elements, times the sizes in these slots.
struct Stride {
  int64_t number = 1;
  Shape factors;

  /// The stride of the next axis out, if `axis` is dense in it.
  [[nodiscard]] Stride across(const View& view, int64_t axis, const LengthSlots& slots) const {
    Stride outer = *this;
    if (number != 0 && view.is_bounded(axis) && slots.is_size(view.lengths[axis])) {
      outer.factors.insert(std::ranges::upper_bound(outer.factors, view.lengths[axis]), view.lengths[axis]);
    } else {
      outer.number *= view.shape[axis];
    }
    return outer;
  }
  bool operator==(const Stride&) const = default;
};

}  // namespace

bool follows_sizes(const View& view, const LengthSlots& slots) {
  return !view.stride_factors.empty() ||
         std::ranges::any_of(view.lengths, [&](int64_t slot) { return slots.is_size(slot); });
}

View densely(View view, const LengthSlots& slots) {
  view.strides = dense_strides(view.shape);
  view.stride_factors.clear();
  if (!follows_sizes(view, slots)) return view;
  view.stride_factors.resize(view.shape.size());
  Stride stride;
  for (int64_t axis = std::ssize(view.shape) - 1; axis >= 0; stride = stride.across(view, axis--, slots))
    std::tie(view.strides[axis], view.stride_factors[axis]) = std::tie(stride.number, stride.factors);
  return tidied(view);
}

std::optional<View> reshaped(const View& view, const View& like, const LengthSlots& slots) {
  if (!follows_sizes(view, slots) && !follows_sizes(like, slots)) {
    std::optional result = reshaped(view, like.shape);
    if (result) result->lengths = like.lengths;
    return result;
  }
  View result = view;
  std::tie(result.shape, result.lengths) = std::tie(like.shape, like.lengths);
  result = densely(result, slots);
  if (element_count(like.shape) == 0) return result;

  // As for static shapes, but that the strides have factors. Capacities tell which axes hold the same
  // elements.
  result.stride_factors.resize(like.shape.size());
  int64_t next_old = std::ssize(view.shape) - 1;
  int64_t stretch = 1;
  Stride stride;
  Stride continued;
  for (int64_t axis = std::ssize(like.shape) - 1; axis >= 0; --axis) {
    for (; stretch % like.shape[axis] != 0; --next_old) {
      if (view.shape[next_old] == 1) continue;
      const Stride old{view.strides[next_old], factors_of(view, next_old)};
      if (stretch == 1) stride = continued = old;
      if (old != continued) return std::nullopt;
      continued = old.across(view, next_old, slots);
      stretch *= view.shape[next_old];
    }
    std::tie(result.strides[axis], result.stride_factors[axis]) = std::tie(stride.number, stride.factors);
    stride = stride.across(like, axis, slots);
    stretch /= like.shape[axis];
  }
  return tidied(result);
}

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
  if (!view.stride_factors.empty()) result.stride_factors = permuted(view.stride_factors, order);
  return result;
}

View advanced(View view, int64_t axis, int64_t count, std::optional<int64_t> size) {
  Shape term = factors_of(view, axis);
  if (size) term.push_back(*size);
  const int64_t bytes = count * view.strides[axis] * size_of(view.dtype);
  if (term.empty()) {
    view.offset += bytes;
  } else if (bytes != 0) {
    term.insert(term.begin(), bytes);
    view.offset_terms.push_back(term);
  }
  return view;
}

View sliced(const View& view, int64_t axis, int64_t start, int64_t count, int64_t step) {
  View result = view;
  result.shape[axis] = count;
  if (element_count(result.shape) > 0) result = advanced(result, axis, start);
  result.strides[axis] *= step;
  return result;
}

View broadcast(const View& view, const Shape& shape) {
  View result = view;
  result.shape = shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (view.shape[axis] != 1) continue;
    result.strides[axis] = 0;
    if (!result.stride_factors.empty()) result.stride_factors[axis].clear();
  }
  return tidied(result);
}

std::optional<View> repeated(const View& view, int64_t count, int64_t times) {
  int64_t axis = std::ssize(view.shape);
  int64_t block = 1;
  while (axis > 0 && block < count) block *= view.shape[--axis];
  if (block != count || std::ssize(view.shape) == kMaxRank) return std::nullopt;
  View result = view;
  result.shape.insert(result.shape.begin() + axis, times);
  result.strides.insert(result.strides.begin() + axis, 0);
  if (!view.lengths.empty()) result.lengths.insert(result.lengths.begin() + axis, -1);
  if (!view.stride_factors.empty()) result.stride_factors.emplace(result.stride_factors.begin() + axis);
  return result;
}

std::optional<View> stacked(std::span<const View> parts, int64_t axis) {
  View result = parts.front();
  const auto is_alike = [&](View part) {
    part.offset = result.offset;
    return part == result;
  };
  if (!result.lengths.empty() || !result.stride_factors.empty() || !std::ranges::all_of(parts, is_alike))
    return std::nullopt;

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
  return view.shape.empty() || view.shape.back() <= 1 ||
         (view.strides.back() == 1 && factors_of(view, std::ssize(view.shape) - 1).empty());
}

bool same_elements(const View& a, const View& b) { return broadcast(a, a.shape) == broadcast(b, b.shape); }

}  // namespace intaglio::lower
