#include "base/integer_arithmetic.h"

#include <algorithm>
#include <optional>

namespace intaglio::arithmetic {
namespace {

std::optional<int64_t> value_of(Function function, int64_t a, int64_t b, int64_t /*c*/) {
  const auto x = static_cast<uint64_t>(a);
  const auto y = static_cast<uint64_t>(b);
  switch (function) {
    case Function::identity: return a;
    case Function::negate: return -x;
    case Function::abs: return a < 0 ? -x : x;
    case Function::add: return x + y;
    case Function::sub: return x - y;
    case Function::mul: return x * y;
    case Function::div:
      if (b == 0 || b == -1) return x * y;  // both would trap
      return a / b;
    case Function::min: return std::min(a, b);
    case Function::max: return std::max(a, b);
    case Function::prelu: return a < 0 ? x * y : x;
    default: return std::nullopt;
  }
}

}  // namespace

bool takes_integers(Function function) { return value_of(function, 0, 0, 0).has_value(); }

int64_t evaluate_integers(Function function, int64_t a, int64_t b, int64_t c) {
  return value_of(function, a, b, c).value_or(0);
}

}  // namespace intaglio::arithmetic
