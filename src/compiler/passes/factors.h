// Follows elements through reshapes and transposes, without listing them.
#pragma once

#include <array>
#include <optional>

#include "compiler/ir/graph.h"

namespace intaglio::passes {

/// A digit of a position in row-major order. A tensor's axes are runs of such factors, and a reshape only
/// groups them anew.
struct Factor {
  static constexpr size_t kFollowed = 3;

  int64_t size;
  /// How far a step of this digit moves in each of some other, dense tensors. 0 where that does not have it.
  std::array<int64_t, kFollowed> strides{};

  bool operator==(const Factor&) const = default;
};
using Factors = std::vector<Factor>;

int64_t size_of(std::span<const Factor> factors);

/// As few as say the same.
Factors merged(std::span<const Factor> factors);
Factors joined(std::span<const Factors> axes);
/// Those of each axis. Nothing, if an axis would end inside a factor that it does not divide.
std::optional<std::vector<Factors>> by_axis(const Factors& factors, const Shape& shape);

/// Makes `strides[which]` those of a dense tensor with these axes, or with size 1 where `shape` has that.
void follow(std::vector<Factors>& axes, size_t which, const Shape& shape);

/// The elements of `source` at `offset` and `strides[which]`, in the order of the factors, as `shape`. Null
/// if slices and transposes cannot pick those.
Node* read_by_factors(Node* source, int64_t offset, Factors factors, size_t which, const Shape& shape);

}  // namespace intaglio::passes
