#include "numerics/integer_arithmetic.h"

#include <optional>

#include "support/dtype.h"
#include "support/elementwise.h"

namespace intaglio::arithmetic {
namespace {

constexpr uint64_t power(int64_t base, int64_t exponent) {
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
[[gnu::always_inline]] constexpr std::optional<int64_t> value_of(Function function, T a, T b, T c) {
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

/// Doubles divide several times as fast as integers on many CPUs. Their quotient of two numbers from 0 to
/// 2^32 is too far from the next whole one to round to it. A zero divisor wraps in the test, and so takes the
/// slow way.
template <Function kFunction, class T>
[[gnu::always_inline]] inline int64_t divide(T a, T b) {
  if ((static_cast<uint64_t>(a) | (static_cast<uint64_t>(b) - 1)) > UINT32_MAX) [[unlikely]]
    return value_of<T>(kFunction, a, b, 0).value_or(0);
  const auto [x, y] = std::pair<int64_t, int64_t>(a, b);
  const auto quotient = static_cast<int64_t>(static_cast<double>(x) / static_cast<double>(y));
  return kFunction == Function::div ? quotient : x - quotient * y;
}

/// Floats do the same for numbers under 2^23, and four of them divide as fast as one double. False, with
/// nothing written, if an operand is out of that range.
template <Function kFunction, class T>
bool divide_in_floats(const T* a, const T* b, T* results, int64_t count) {
  using Bits = std::make_unsigned_t<std::common_type_t<T, int32_t>>;
  const auto bits_at = [&](int64_t i) { return static_cast<Bits>(a[i]) | (static_cast<Bits>(b[i]) - 1); };
  if (bits_of_any<Bits>(count, bits_at) >= 1 << 23) return false;
  fill_elementwise(results, count, [a, b](int64_t i) {
    const auto x = static_cast<float>(static_cast<int32_t>(a[i]));
    const auto y = static_cast<float>(static_cast<int32_t>(b[i]));
    const auto quotient = static_cast<int32_t>(x / y);
    const auto remainder = static_cast<int32_t>(x - static_cast<float>(quotient) * y);
    return static_cast<T>(static_cast<uint32_t>(kFunction == Function::div ? quotient : remainder));
  });
  return true;
}

template <class T, Function kFunction>
void evaluate_all(const std::array<const std::byte*, 3>& operands, std::byte* results, int64_t count) {
  using Wide = std::conditional_t<std::is_same_v<T, uint64_t>, uint64_t, int64_t>;
  const auto typed = [&](size_t index) { return reinterpret_cast<const T*>(operands[index]); };
  if constexpr (kFunction == Function::div || kFunction == Function::fmod) {
    if (divide_in_floats<kFunction>(typed(0), typed(1), reinterpret_cast<T*>(results), count)) return;
  }
  fill_elementwise(reinterpret_cast<T*>(results), count,
                   [a = typed(0), b = typed(1), c = typed(2)](int64_t i) {
                     // Compilers narrow the arithmetic back to T, but not a choice between values.
                     const T x = a[i];
                     const T y = b[i];
                     const T z = c[i];
                     if constexpr (kFunction == Function::min) return x < y ? x : y;
                     if constexpr (kFunction == Function::max) return x < y ? y : x;
                     if constexpr (kFunction == Function::select) return x != 0 ? y : z;
                     if constexpr (kFunction == Function::div || kFunction == Function::fmod)
                       return static_cast<T>(divide<kFunction, Wide>(x, y));
                     return static_cast<T>(value_of<Wide>(kFunction, x, y, z).value_or(0));
                   });
}

/// Functions that take no integers share the loop of one of them, which gives zeros.
template <class T, Function kFunction>
constexpr IntegerLoop kLoop = evaluate_all < T,
                      value_of<int64_t>(kFunction, 0, 0, 0).has_value() ? kFunction : Function::exp > ;

template <class T, size_t... kIndex>
IntegerLoop loop_for(Function function, std::index_sequence<kIndex...> /*functions*/) {
  static constexpr IntegerLoop kLoops[] = {kLoop<T, Function{kIndex}>...};
  return kLoops[static_cast<size_t>(function)];
}

}  // namespace

IntegerLoop integer_loop(Function function, DType dtype) {
  return visit_dtype(dtype, [&]<class T>(T) -> IntegerLoop {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>)
      return loop_for<T>(function, std::make_index_sequence<kFunctionCount>());
    fail(ErrorKind::unsupported, dtype, " is not an integer type");
  });
}

bool takes_integers(Function function) { return value_of<int64_t>(function, 0, 0, 0).has_value(); }

int64_t evaluate_integers(Function function, DType dtype, int64_t a, int64_t b, int64_t c) {
  return (dtype == DType::u64 ? value_of<uint64_t>(function, a, b, c) : value_of(function, a, b, c))
      .value_or(0);
}

}  // namespace intaglio::arithmetic
