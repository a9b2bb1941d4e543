#pragma once

#include <cstdint>
#include <span>

#include "intaglio/tensor.hpp"
#include "support/limits.h"

namespace intaglio {

/// The runtime keeps shapes in fixed arrays, so that a run allocates nothing.
inline constexpr int kMaxRank = 12;

constexpr int64_t ceil_div(int64_t count, int64_t divisor) { return (count + divisor - 1) / divisor; }
constexpr int64_t round_up(int64_t count, int64_t multiple) { return ceil_div(count, multiple) * multiple; }

/// The strides of a dense row-major tensor, in elements.
inline Shape dense_strides(std::span<const int64_t> shape) {
  Shape strides(shape.size(), 1);
  for (int64_t axis = std::ssize(shape) - 1; axis > 0; --axis)
    strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

/// Entry i of the result is `items[order[i]]`.
template <class Items>
Items permuted(const Items& items, std::span<const int64_t> order) {
  Items result;
  for (const int64_t index : order) result.push_back(items[index]);
  return result;
}

/// The order that undoes `order`.
inline Shape inverse_order(std::span<const int64_t> order) {
  Shape inverse(order.size());
  for (int64_t i = 0; i < std::ssize(order); ++i) inverse[order[i]] = i;
  return inverse;
}

/// 0, 1, ..., count - 1. Models choose the count, so it has a tensor's limit.
inline Shape iota(int64_t count) {
  checked_byte_size(DType::i64, Shape{count});
  Shape indices(count);
  for (int64_t i = 0; i < count; ++i) indices[i] = i;
  return indices;
}

/// The order that moves axis `from` to position `to` and keeps the others in sequence.
inline Shape order_moving(int64_t rank, int64_t from, int64_t to) {
  Shape order = iota(rank);
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return order;
}

/// A shape seen from one axis: the sizes before it, its own size, and the sizes after it.
struct AxisSplit {
  int64_t outer;
  int64_t size;
  int64_t inner;
};

inline AxisSplit split_at(std::span<const int64_t> shape, int64_t axis) {
  return {element_count(shape.first(axis)), shape[axis], element_count(shape.subspan(axis + 1))};
}

}  // namespace intaglio
