// Two vectors that act as one, so that an epilogue's instructions for them alternate.
//
// A sigmoid is a chain of some fifteen dependent operations. Written one vector after another, too few chains
// fit in the CPU's scheduler to keep its pipes busy.
#pragma once

#include "numerics/arithmetic.h"

namespace intaglio::kernels {

// For pairs of plain floats.
using arithmetic::absolute, arithmetic::choose, arithmetic::copy_sign, arithmetic::fma, arithmetic::larger,
    arithmetic::low_bits_as_exponent, arithmetic::smaller;

template <class F>
struct Pair {
  F a;
  F b;

  Pair() = default;
  [[gnu::always_inline]] Pair(F first, F second) : a(first), b(second) {}
  [[gnu::always_inline]] Pair(float value) : a(value), b(value) {}

  struct Mask {
    decltype(F(0.0F) < F(0.0F)) a, b;
  };

#define INTAGLIO_FOR_BOTH [[gnu::always_inline]] friend
  INTAGLIO_FOR_BOTH Pair operator+(Pair x, Pair y) { return {x.a + y.a, x.b + y.b}; }
  INTAGLIO_FOR_BOTH Pair operator-(Pair x, Pair y) { return {x.a - y.a, x.b - y.b}; }
  INTAGLIO_FOR_BOTH Pair operator*(Pair x, Pair y) { return {x.a * y.a, x.b * y.b}; }
  INTAGLIO_FOR_BOTH Pair operator/(Pair x, Pair y) { return {x.a / y.a, x.b / y.b}; }
  INTAGLIO_FOR_BOTH Pair operator-(Pair x) { return {-x.a, -x.b}; }
  INTAGLIO_FOR_BOTH Mask operator<(Pair x, Pair y) { return {x.a < y.a, x.b < y.b}; }
  INTAGLIO_FOR_BOTH Pair fma(Pair x, Pair y, Pair z) { return {fma(x.a, y.a, z.a), fma(x.b, y.b, z.b)}; }
  INTAGLIO_FOR_BOTH Pair absolute(Pair x) { return {absolute(x.a), absolute(x.b)}; }
  INTAGLIO_FOR_BOTH Pair copy_sign(Pair x, Pair y) { return {copy_sign(x.a, y.a), copy_sign(x.b, y.b)}; }
  INTAGLIO_FOR_BOTH Pair choose(Mask m, Pair x, Pair y) {
    return {choose(m.a, x.a, y.a), choose(m.b, x.b, y.b)};
  }
  INTAGLIO_FOR_BOTH Pair larger(Pair x, Pair y) { return {larger(x.a, y.a), larger(x.b, y.b)}; }
  INTAGLIO_FOR_BOTH Pair smaller(Pair x, Pair y) { return {smaller(x.a, y.a), smaller(x.b, y.b)}; }
  INTAGLIO_FOR_BOTH Pair low_bits_as_exponent(Pair x) {
    return {low_bits_as_exponent(x.a), low_bits_as_exponent(x.b)};
  }
#undef INTAGLIO_FOR_BOTH
};

}  // namespace intaglio::kernels
