#include "compiler/passes/factors.h"

#include <ranges>

#include "compiler/ops/ops.h"
#include "support/shape.h"

namespace intaglio::passes {
namespace {

Factor with_scaled_strides(Factor factor, int64_t times, int64_t size) {
  for (int64_t& stride : factor.strides) stride *= times;
  factor.size = size;
  return factor;
}

}  // namespace

int64_t size_of(std::span<const Factor> factors) {
  int64_t size = 1;
  for (const Factor& factor : factors) size *= factor.size;
  return size;
}

Factors merged(std::span<const Factor> factors) {
  Factors result;
  for (Factor factor : factors) {
    if (factor.size == 1) continue;
    if (!result.empty() && result.back() == with_scaled_strides(factor, factor.size, result.back().size)) {
      factor.size *= result.back().size;
      result.pop_back();
    }
    result.push_back(factor);
  }
  return result;
}

Factors joined(std::span<const Factors> axes) {
  Factors all;
  for (const Factors& axis : axes) all.insert(all.end(), axis.begin(), axis.end());
  return all;
}

std::optional<std::vector<Factors>> by_axis(const Factors& factors, const Shape& shape) {
  Factors left = merged(factors);
  std::vector<Factors> axes(shape.size());
  for (int64_t axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    for (int64_t wanted = shape[axis]; wanted > 1;) {
      const Factor inner = left.back();
      const int64_t taken = std::min(inner.size, wanted);
      if (inner.size % taken != 0 || wanted % taken != 0) return std::nullopt;
      axes[axis].insert(axes[axis].begin(), with_scaled_strides(inner, 1, taken));
      left.pop_back();
      if (taken < inner.size) left.push_back(with_scaled_strides(inner, taken, inner.size / taken));
      wanted /= taken;
    }
  }
  return axes;
}

void follow(std::vector<Factors>& axes, size_t which, const Shape& shape) {
  int64_t stride = 1;
  for (int64_t axis = std::ssize(axes) - 1; axis >= 0; --axis) {
    for (Factor& factor : axes[axis] | std::views::reverse)
      factor.strides[which] = shape[axis] == 1 ? 0 : std::exchange(stride, stride * factor.size);
  }
}

Node* read_by_factors(Node* source, int64_t offset, Factors factors, size_t which, const Shape& shape) {
  for (Factor& factor : factors) factor.strides = {factor.strides[which]};
  factors = merged(factors);
  if (std::ssize(factors) >= kMaxRank) return nullptr;
  Shape as_stored = iota(std::ssize(factors));
  std::ranges::stable_sort(as_stored, std::greater(), [&](int64_t i) { return factors[i].strides[0]; });

  // Each factor gets an axis that spans the stride of the one before. A last axis holds what all skip.
  Shape extents;
  int64_t block = source->size();
  for (const Factor& factor : permuted(factors, as_stored)) {
    const int64_t stride = factor.strides[0] == 0 ? block : factor.strides[0];
    if (block % stride != 0) return nullptr;
    extents.push_back(std::exchange(block, stride) / stride);
  }
  extents.push_back(block);

  Node* result = ops::reshape(source, extents);
  const Shape strides = dense_strides(extents);
  for (int64_t axis = 0; axis < std::ssize(extents); ++axis) {
    const bool is_read = axis < std::ssize(factors) && factors[as_stored[axis]].strides[0] != 0;
    const int64_t start = offset / strides[axis] % extents[axis];
    const int64_t count = is_read ? factors[as_stored[axis]].size : 1;
    if (start + count > extents[axis]) return nullptr;
    result = ops::slice(result, axis, start, count);
  }
  result = ops::transpose(ops::squeeze(result, result->rank() - 1), inverse_order(as_stored));
  Shape sizes;
  for (const Factor& factor : factors) sizes.push_back(factor.size);
  return ops::reshape(ops::expand(result, sizes), shape);
}

}  // namespace intaglio::passes
