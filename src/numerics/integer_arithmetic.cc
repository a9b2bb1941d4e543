#include "numerics/integer_arithmetic.h"

#include <optional>

namespace intaglio::arithmetic {
namespace {

uint64_t power(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  uint64_t result = 1;
  auto square = static_cast<uint64_t>(base);
  for (auto bits = static_cast<uint64_t>(exponent); bits != 0; bits /= 2, square *= square) {
    if (bits % 2 == 1) result *= square;
  }
  return result;
}

/// T is int64_t or uint64_t.
template <class T>
std::optional<int64_t> value_of(Function function, T a, T b, T c) {
  const auto x = static_cast<uint64_t>(a);
  const auto y = static_cast<uint64_t>(b);
  const bool negative = std::is_signed_v<T> && static_cast<int64_t>(a) < 0;
  const bool division_traps = b == 0 || (std::is_signed_v<T> && static_cast<int64_t>(b) == -1);
  switch (function) {
    case Function::identity: return a;
    case Function::negate: return -x;
    case Function::abs: return negative ? -x : x;
    case Function::add: return x + y;
    case Function::sub: return x - y;
    case Function::mul: return x * y;
    case Function::div: return division_traps ? x * y : a / b;
    case Function::fmod: return division_traps ? 0 : a % b;
    case Function::pow: return power(a, b);
    case Function::min: return std::min(a, b);
    case Function::max: return std::max(a, b);
    case Function::prelu: return negative ? x * y : x;
    case Function::equal: return a == b;
    case Function::less: return a < b;
    case Function::less_equal: return a <= b;
    case Function::select: return a != 0 ? b : c;
    case Function::bit_and: return x & y;
    case Function::bit_or: return x | y;
    case Function::bit_xor: return x ^ y;
    case Function::shift_left: return y < 64 ? x << y : 0;
    case Function::shift_right: return y < 64 ? a >> y : a >> 63U >> 1U;
    default: return std::nullopt;
  }
}

}  // namespace

bool takes_integers(Function function) { return value_of<int64_t>(function, 0, 0, 0).has_value(); }

int64_t evaluate_integers(Function function, DType dtype, int64_t a, int64_t b, int64_t c) {
  return (dtype == DType::u64 ? value_of<uint64_t>(function, a, b, c) : value_of(function, a, b, c))
      .value_or(0);
}

}  // namespace intaglio::arithmetic
