#pragma once

#include <array>
#include <span>

#include "support/shape.h"

namespace intaglio::runtime {

/// A view as it is during one run: with its address.
struct Operand {
  std::byte* data = nullptr;
  int64_t element_bytes = 0;
  int rank = 0;
  std::array<int64_t, kMaxRank> sizes{};
  std::array<int64_t, kMaxRank> strides{};

  [[nodiscard]] std::span<const int64_t> shape() const { return std::span(sizes).first(rank); }
  [[nodiscard]] int64_t columns() const { return rank == 0 ? 1 : sizes[rank - 1]; }

  /// The element `offset` elements from the first.
  template <class T = std::byte>
  [[nodiscard]] T* at(int64_t offset) const {
    return reinterpret_cast<T*>(data + offset * element_bytes);
  }
};

}  // namespace intaglio::runtime
