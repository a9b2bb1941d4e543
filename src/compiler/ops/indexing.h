// Plain loops over tensors for the reference evaluations, and the checks that ops share.
#pragma once

#include "compiler/ir/node.h"
#include "numerics/quantized_type.h"
#include "support/shape.h"

namespace intaglio::ops {

/// Calls `visit(index)` for each position of `shape`, in row-major order.
template <class Visit>
void for_each_index(const Shape& shape, Visit visit) {
  Shape index(shape.size());
  for (int64_t remaining = element_count(shape); remaining > 0; --remaining) {
    visit(std::as_const(index));
    for (int64_t axis = std::ssize(shape) - 1; axis >= 0 && ++index[axis] == shape[axis]; --axis)
      index[axis] = 0;
  }
}

/// Replaces each line along `axis` by `transform(line)`.
template <class T, class Result = T, class Transform>
void map_lines(const Tensor& x, int64_t axis, Tensor& result, Transform transform) {
  const auto [outer, size, inner] = split_at(x.shape(), axis);
  const std::span from = x.values<T>();
  const std::span to = result.values<Result>();
  std::vector<T> line(size);
  for (int64_t i = 0; i < outer * inner; ++i) {
    for (int64_t k = 0; k < size; ++k) line[k] = from[(i / inner * size + k) * inner + i % inner];
    const std::vector<Result> mapped = transform(line);
    for (int64_t k = 0; k < std::ssize(mapped); ++k)
      to[(i / inner * std::ssize(mapped) + k) * inner + i % inner] = mapped[k];
  }
}

/// Fills `result` with the elements of `source` at `offset` + index . `strides`.
void read_strided(const Tensor& source, int64_t offset, const Shape& strides, Tensor& result);

/// Repeats the axes of size 1. Throws if another axis differs, as two lengths may in a run.
Tensor broadcast_to(const Tensor& source, const Shape& shape);

/// Copies `count` elements.
void copy_elements(const Tensor& source, int64_t from, Tensor& target, int64_t to, int64_t count);

/// Resolves a negative index, which counts from the end. Throws if the index is out of range.
int64_t checked_index(int64_t index, int64_t size);

/// The `Padding` trait of an op whose second input holds indices.
inline std::optional<Neutral> pads_with_index_zero(const Node& /*node*/, size_t input) {
  return input == 1 ? std::optional(Neutral{.are_indices = true}) : std::nullopt;
}

/// Throws if the axis is bounded. `purpose` names what needs its size at compile time.
void require_static(const Node& value, int64_t axis, std::string_view purpose);

void require_dtype(const Node& value, DType dtype);

/// Whether a graph may keep quantized activations in this type.
inline bool holds_activations(DType dtype) {
  return dtype == kUint8Activations.storage || dtype == kInt16Activations.storage;
}

}  // namespace intaglio::ops
