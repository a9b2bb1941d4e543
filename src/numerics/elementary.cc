#include "numerics/elementary.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace intaglio::elementary {
namespace {

using std::numbers::ln2;
using std::numbers::pi;
using Series = std::array<double, 12>;

/// 1 / first!, 1 / (first + increment)!, ...
constexpr Series inverse_factorials(int first, int increment) {
  Series terms{};
  for (int i = 0; i < std::ssize(terms); ++i) {
    double factorial = 1;
    for (int k = 2; k <= first + i * increment; ++k) factorial *= k;
    terms[i] = 1 / factorial;
  }
  return terms;
}

constexpr Series kInverseOdds = [] {
  Series terms{};
  for (int i = 0; i < std::ssize(terms); ++i) terms[i] = 1.0 / (2 * i + 1);
  return terms;
}();

double sum(const Series& terms, double x) {
  double total = 0;
  for (size_t power = terms.size(); power > 0; --power) total = total * x + terms[power - 1];
  return total;
}

/// log((1 + s) / (1 - s)), for small s.
double twice_atanh(double s) { return 2 * s * sum(kInverseOdds, s * s); }

double precise_log(double x) {
  if (x == 0) return -INFINITY;
  if (!(x > 0) || std::isinf(x)) return x < 0 ? NAN : x;
  int exponent = 0;
  std::frexp(x * std::numbers::sqrt2, &exponent);
  const double near_one = std::ldexp(x, 1 - exponent);
  return (exponent - 1) * ln2 + twice_atanh((near_one - 1) / (near_one + 1));
}

double expm1_near_zero(double x) {
  static constexpr Series kTerms = inverse_factorials(1, 1);
  return x * sum(kTerms, x);
}

double precise_exp(double x) {
  if (std::isnan(x)) return x;
  x = std::clamp(x, -200.0, 200.0);
  const double whole = std::nearbyint(x / ln2);
  return std::ldexp(1 + expm1_near_zero(x - whole * ln2), static_cast<int>(whole));
}

/// sin(x + quarter_turns * pi / 2). From 2^50 on, the result is the same on every CPU but is not accurate.
double turned_sine(double x, int quarter_turns) {
  static constexpr Series kSine = inverse_factorials(1, 2);
  static constexpr Series kCosine = inverse_factorials(0, 2);
  constexpr double kRestOfHalfPi = 6.123233995736766e-17;
  if (!std::isfinite(x)) return NAN;
  if (std::fabs(x) >= 0x1p50) x = std::fmod(x, 2 * pi);
  const double whole = std::nearbyint(x / (pi / 2));
  const double rest = whole == 0 ? x : std::fma(-whole, kRestOfHalfPi, std::fma(-whole, pi / 2, x));
  const int64_t quadrant = (static_cast<int64_t>(whole) + quarter_turns) & 3;
  const double value = quadrant % 2 == 0 ? rest * sum(kSine, -rest * rest) : sum(kCosine, -rest * rest);
  return quadrant < 2 ? value : -value;
}

}  // namespace

float log(float x) { return static_cast<float>(precise_log(x)); }

float log1p(float x) {
  return static_cast<float>(std::fabs(x) < 0.25F ? twice_atanh(x / (2.0 + x)) : precise_log(1.0 + x));
}

float expm1(float x) {
  return static_cast<float>(std::fabs(x) < 0.25F ? expm1_near_zero(x) : precise_exp(x) - 1);
}

float sin(float x) { return static_cast<float>(turned_sine(x, 0)); }

float cos(float x) { return static_cast<float>(turned_sine(x, 1)); }

float atan(float x) {
  const double magnitude = std::fabs(x);
  double tangent = magnitude > 1 ? 1 / magnitude : magnitude;
  for (int halving = 0; halving < 2; ++halving) tangent /= 1 + std::sqrt(1 + tangent * tangent);
  const double angle = 4 * tangent * sum(kInverseOdds, -tangent * tangent);
  return std::copysign(static_cast<float>(magnitude > 1 ? pi / 2 - angle : angle), x);
}

float pow(float base, float exponent) {
  if (exponent == 0 || base == 1 || (base == -1 && std::isinf(exponent))) return 1;
  if (base < 0 && std::isfinite(base) && exponent != std::nearbyint(exponent)) return NAN;
  const auto magnitude = static_cast<float>(precise_exp(exponent * precise_log(std::fabs(base))));
  return std::fabs(std::fmod(exponent, 2.0F)) == 1 ? std::copysign(magnitude, base) : magnitude;
}

/// The remainder is exact, so every libm gives the same.
float fmod(float dividend, float divisor) { return std::fmod(dividend, divisor); }

}  // namespace intaglio::elementary
