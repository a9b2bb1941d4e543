// The arithmetic of docs/arithmetic.md, written once.
//
// Each function is a template over F, which is `float` or one instruction set's vector of floats. The `float`
// instance is the specification. A vector type supplies the primitives below with the same result in every
// lane, so its instance cannot differ.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#include "numerics/elementary.h"
#include "numerics/function.h"

namespace intaglio::arithmetic {

inline float fma(float a, float b, float c) { return std::fma(a, b, c); }
inline float square_root(float x) { return std::sqrt(x); }
inline float absolute(float x) { return std::fabs(x); }
inline float round_down(float x) { return std::floor(x); }
inline float round_up(float x) { return std::ceil(x); }
inline float round_to_even(float x) { return std::nearbyint(x); }
inline float copy_sign(float magnitude, float sign) { return std::copysign(magnitude, sign); }
inline float choose(bool condition, float a, float b) { return condition ? a : b; }
/// `larger` and `smaller` give `b` when either argument is NaN and when both are zero, as x86 does.
inline float larger(float a, float b) { return a > b ? a : b; }
inline float smaller(float a, float b) { return a < b ? a : b; }
/// The float whose sign and exponent are the low nine bits of `x`.
inline float low_bits_as_exponent(float x) { return std::bit_cast<float>(std::bit_cast<uint32_t>(x) << 23U); }

/// NaN stays NaN.
template <class F>
[[gnu::always_inline]] inline F clamp(F x, F low, F high) {
  return smaller(high, larger(low, x));
}

/// Horner's rule, from the highest power down.
template <class F, class... Coefficients>
[[gnu::always_inline]] inline F polynomial(F x, float highest, Coefficients... rest) {
  F sum = highest;
  ((sum = fma(sum, x, F(rest))), ...);
  return sum;
}

/// Adding 1.5 * 2^23 rounds to a whole number and leaves it in the low bits; 127 is the exponent's bias.
inline constexpr float kExponentShift = 0x1.8p23F + 127;

/// 2^n * e^r with n whole and |r| <= ln(2) / 2. Gives 0 below -87.7 and infinity from 88.38.
template <class F>
[[gnu::always_inline]] inline F exp(F x) {
  x = clamp<F>(x, -88.0F, 89.0F);
  const F shifted = fma(x, F(0x1.715476p0F), F(kExponentShift));
  const F n = shifted - kExponentShift;
  const F r = fma(n, F(0x1.05c61p-29F), fma(n, F(-0x1.62e43p-1F), x));
  return polynomial(r, 0.008290315F, 0.04189793F, 0.16667636F, 0.4999915F, 0.9999997F, 1.0F) *
         low_bits_as_exponent(shifted);
}

/// e^x as (1 + rest * slope) * power. It takes fewer operations than `exp`, and its relative error grows with
/// |x|. That does no harm where large and small results are lost beside 1.
template <class F>
struct ShortExp {
  /// Computes e^(factor * x), for an exponent from -88 to 89. At those ends `power` is zero and infinite.
  [[gnu::always_inline]] ShortExp(F x, float factor) {
    const F log2_of_base = factor * 0x1.715476p0F;
    const F shifted = fma(x, log2_of_base, F(kExponentShift));
    rest = fma(x, log2_of_base, F(kExponentShift) - shifted);
    slope = polynomial(rest, 0.0013264699F, 0.009671534F, 0.05550734F, 0.24022242F, 0.693147F);
    power = low_bits_as_exponent(shifted);
  }
  [[nodiscard, gnu::always_inline]] F fraction() const { return fma(slope, rest, F(1.0F)); }

  F rest;
  F slope;
  F power;
};

/// 1 + e^-x.
template <class F>
[[gnu::always_inline]] inline F inverse_of_sigmoid(F x) {
  const ShortExp<F> e(clamp<F>(x, -89.0F, 88.0F), -1);
  return fma(e.fraction(), e.power, F(1.0F));
}

/// e^x for a softmax, where x <= 0.
template <class F>
[[gnu::always_inline]] inline F decay(F x) {
  const ShortExp<F> e(larger(F(-88.0F), x), 1);
  return e.fraction() * e.power;
}

template <class F>
[[gnu::always_inline]] inline F tanh(F x) {
  const ShortExp<F> e(smaller(F(10.0F), absolute(x)), 2);
  const F less_one = fma(e.slope * e.rest, e.power, e.power - 1.0F);
  return copy_sign(less_one / (less_one + 2.0F), x);
}

template <class F>
[[gnu::always_inline]] inline F erf(F x) {
  const F magnitude = smaller(F(4.0F), absolute(x));
  const F near_zero =
      magnitude * polynomial(magnitude * magnitude, 7.853891e-05F, -0.00080102036F, 0.005188329F,
                             -0.026853813F, 0.112835854F, -0.37612626F, 1.1283791F);
  const F log_of_rest = polynomial(magnitude, 0.00015423447F, -0.002639032F, 0.020630987F, -0.10064287F,
                                   -0.64091593F, -1.1254593F, -0.00073360396F);
  return copy_sign(choose(magnitude < 1.0F, near_zero, F(1.0F) - exp(log_of_rest)), x);
}

/// max(x, 0), less |x| times the normal distribution's tail beyond |x|. The polynomial is the tail's
/// logarithm where that matters, and falls to -88 at the clamp, so that the tail ends at zero.
template <class F>
[[gnu::always_inline]] inline F gelu(F x) {
  const F below = larger(F(-10.0F), -absolute(x));
  const F log_of_tail = polynomial(below, -1.96481e-06F, -2.7973942e-05F, -0.00013625249F, 6.5424814e-05F,
                                   0.004836848F, 0.03632716F, -0.3183281F, 0.79788023F, -0.6931472F);
  const ShortExp<F> tail(log_of_tail, 1);
  return fma(tail.fraction(), below * tail.power, larger(F(0.0F), x));
}

/// NaN in either gives NaN.
template <class F>
[[gnu::always_inline]] inline F maximum(F a, F b) {
  return choose(a == a, larger(a, b), a);  // NOLINT(misc-redundant-expression)
}
template <class F>
[[gnu::always_inline]] inline F minimum(F a, F b) {
  return choose(a == a, smaller(a, b), a);  // NOLINT(misc-redundant-expression)
}

/// Calls a scalar function on each lane.
template <class F, class... Rest>
[[gnu::always_inline]] inline F each_lane(float (*function)(float, Rest...), F a, F b) {
  float lanes[2][sizeof(F) / sizeof(float)];  // NOLINT(bugprone-sizeof-expression)
  __builtin_memcpy(lanes[0], &a, sizeof a);
  __builtin_memcpy(lanes[1], &b, sizeof b);
  for (size_t i = 0; i < sizeof lanes[0] / sizeof(float); ++i)
    lanes[0][i] = function(lanes[0][i], static_cast<Rest>(lanes[1][i])...);
  __builtin_memcpy(static_cast<void*>(&a), lanes[0], sizeof a);
  return a;
}

/// The value of a pointwise function. Arguments beyond its arity are ignored.
template <Function kFunction, class F>
[[gnu::always_inline]] inline F evaluate(F a, F b, F c, FunctionParameters parameters) {
  using enum Function;
  if constexpr (kFunction == identity) return a;
  if constexpr (kFunction == negate) return -a;
  if constexpr (kFunction == abs) return absolute(a);
  if constexpr (kFunction == floor) return round_down(a);
  if constexpr (kFunction == ceil) return round_up(a);
  if constexpr (kFunction == round) return round_to_even(a);
  if constexpr (kFunction == sqrt) return square_root(a);
  if constexpr (kFunction == exp) return arithmetic::exp(a);
  if constexpr (kFunction == tanh) return arithmetic::tanh(a);
  if constexpr (kFunction == erf) return arithmetic::erf(a);
  if constexpr (kFunction == sigmoid) return F(1.0F) / inverse_of_sigmoid(a);
  if constexpr (kFunction == silu) return a / inverse_of_sigmoid(a);
  if constexpr (kFunction == gelu) return arithmetic::gelu(a);
  if constexpr (kFunction == hard_swish)
    return a * arithmetic::clamp<F>(fma(a, F(1.0F / 6), F(0.5F)), 0.0F, 1.0F);
  if constexpr (kFunction == clamp) return arithmetic::clamp<F>(a, parameters.first, parameters.second);
  if constexpr (kFunction == leaky_relu) return choose(a < 0.0F, a * parameters.first, a);
  if constexpr (kFunction == add) return a + b;
  if constexpr (kFunction == sub) return a - b;
  if constexpr (kFunction == mul) return a * b;
  if constexpr (kFunction == div) return a / b;
  if constexpr (kFunction == min) return minimum(a, b);
  if constexpr (kFunction == max) return maximum(a, b);
  if constexpr (kFunction == prelu) return choose(a < 0.0F, a * b, a);
  if constexpr (kFunction == equal) return choose(a == b, F(1.0F), F(0.0F));
  if constexpr (kFunction == less) return choose(a < b, F(1.0F), F(0.0F));
  if constexpr (kFunction == less_equal) return choose(a <= b, F(1.0F), F(0.0F));
  if constexpr (kFunction == select) return choose(a == 0.0F, c, b);
  if constexpr (kFunction == log) return each_lane(elementary::log, a, b);
  if constexpr (kFunction == log1p) return each_lane(elementary::log1p, a, b);
  if constexpr (kFunction == expm1) return each_lane(elementary::expm1, a, b);
  if constexpr (kFunction == sin) return each_lane(elementary::sin, a, b);
  if constexpr (kFunction == cos) return each_lane(elementary::cos, a, b);
  if constexpr (kFunction == atan) return each_lane(elementary::atan, a, b);
  if constexpr (kFunction == pow) return each_lane(elementary::pow, a, b);
  if constexpr (kFunction == fmod) return each_lane(elementary::fmod, a, b);
  if constexpr (!takes_floats(kFunction)) return a;
}

/// The value in units of the scale, not yet rounded. `lowest` and `highest` are the ends of the
/// code's range, less the zero point. NaN gives `lowest`.
template <class F>
[[gnu::always_inline]] inline F scale_and_clamp(F x, F inverse_scale, F lowest, F highest) {
  return smaller(larger(x * inverse_scale, lowest), highest);
}

template <class F>
[[gnu::always_inline]] inline F dequantize(F code, F scale, F zero_point) {
  return (code - zero_point) * scale;
}

/// The result of a reduction over no elements.
constexpr float start_of(Reduction reduction) {
  switch (reduction) {
    case Reduction::sum: return 0;
    case Reduction::product: return 1;
    case Reduction::min: return INFINITY;
    default: return -INFINITY;
  }
}

template <Reduction kReduction, class F>
[[gnu::always_inline]] inline F combine(F so_far, F next) {
  if constexpr (kReduction == Reduction::sum) return so_far + next;
  if constexpr (kReduction == Reduction::product) return so_far * next;
  if constexpr (kReduction == Reduction::min) return minimum(so_far, next);
  if constexpr (kReduction == Reduction::max) return maximum(so_far, next);
}

inline float combine(Reduction reduction, float so_far, float next) {
  switch (reduction) {
    case Reduction::sum: return combine<Reduction::sum>(so_far, next);
    case Reduction::product: return combine<Reduction::product>(so_far, next);
    case Reduction::min: return combine<Reduction::min>(so_far, next);
    default: return combine<Reduction::max>(so_far, next);
  }
}

/// A row is reduced in this many partial results, whatever the width of the CPU's vectors.
inline constexpr int kPartials = 16;

}  // namespace intaglio::arithmetic
