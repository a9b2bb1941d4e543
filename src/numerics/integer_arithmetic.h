// Arithmetic on integers and booleans, and the reductions and ordering that they share with floats.
#pragma once

#include <array>
#include <limits>

#include "intaglio/tensor.hpp"
#include "numerics/arithmetic.h"

namespace intaglio::arithmetic {

/// Whether the function is defined on integers and booleans.
bool takes_integers(Function function);

/// Evaluates a pointwise function on elements of `dtype`, which the caller widens to int64 and narrows again.
/// Overflow wraps, division truncates, and division by zero gives 0.
int64_t evaluate_integers(Function function, DType dtype, int64_t a, int64_t b, int64_t c);

/// The same for `count` elements of an integer type, with results of that type. Operands that the function
/// does not take must be readable too.
using IntegerLoop = void (*)(const std::array<const std::byte*, 3>& operands, std::byte* results,
                             int64_t count);
IntegerLoop integer_loop(Function function, DType dtype);

template <class T>
T start_value(Reduction reduction) {
  if constexpr (std::is_floating_point_v<T>) return start_of(reduction);
  if (reduction == Reduction::min) return std::numeric_limits<T>::max();
  return reduction == Reduction::max ? std::numeric_limits<T>::lowest()
                                     : static_cast<T>(reduction == Reduction::product);
}

template <class T>
T combine_values(Reduction reduction, T so_far, T next) {
  if constexpr (std::is_floating_point_v<T>) {
    return combine(reduction, static_cast<float>(so_far), static_cast<float>(next));
  } else {
    if (reduction == Reduction::min || reduction == Reduction::max)
      return (next < so_far) == (reduction == Reduction::min) ? next : so_far;
    const auto [a, b] = std::pair<uint64_t, uint64_t>(so_far, next);
    const uint64_t result = reduction == Reduction::sum ? a + b : a * b;
    return static_cast<T>(result);
  }
}

/// The order of TopK and ArgMax, on values with their indices: NaN is the largest, and ties go to the lower
/// index.
template <class T>
bool ranks_before(const std::pair<T, int64_t>& a, const std::pair<T, int64_t>& b, bool largest) {
  const auto is_less = [](T x, T y) { return x < y || (std::isnan(y) && !std::isnan(x)); };
  if (is_less(a.first, b.first)) return !largest;
  return is_less(b.first, a.first) ? largest : a.second < b.second;
}

}  // namespace intaglio::arithmetic
