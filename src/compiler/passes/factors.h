// Follows elements through reshapes and transposes, without listing them.
#pragma once

#include <array>
#include <optional>

#include "compiler/ir/graph.h"

namespace intaglio::passes {

/// One mixed-radix digit of a row-major position. Each axis is a run of factors, which a reshape regroups.
struct Factor {
  static constexpr size_t kFollowed = 3;

  int64_t size;
  /// The digit's stride in each of the dense tensors that are followed, or 0 where a tensor lacks the digit.
  std::array<int64_t, kFollowed> strides{};

  bool operator==(const Factor&) const = default;
};
using Factors = std::vector<Factor>;

int64_t size_of(std::span<const Factor> factors);

/// Drops factors of size 1, and merges neighbours that are contiguous in every followed tensor.
Factors merged(std::span<const Factor> factors);
Factors joined(std::span<const Factors> axes);
/// The factors of each axis. Nothing, if an axis would end inside a factor that it does not divide.
std::optional<std::vector<Factors>> by_axis(const Factors& factors, const Shape& shape);

/// Sets `strides[which]` to those of a dense tensor with these axes, broadcast where `shape` has size 1.
void follow(std::vector<Factors>& axes, size_t which, const Shape& shape);

/// The elements of `source` at `offset` and `strides[which]`, in the order of the factors, as `shape`. Null
/// if slices and transposes cannot pick those.
Node* read_by_factors(Node* source, int64_t offset, Factors factors, size_t which, const Shape& shape);

}  // namespace intaglio::passes
