// One time step of a recurrent cell. The reference and the runtime differ only in how they apply a function.
#pragma once

#include "numerics/function.h"

namespace intaglio {

/// The numbers are stored in .itg files.
enum class Cell : uint8_t {
  gru,   ///< The gates are update, reset and candidate. The reset applies after the product.
  lstm,  ///< The gates are input, output, forget and candidate. The state is the hidden one, and then the
         ///< cell's.
};

constexpr int64_t gate_count(Cell cell) { return cell == Cell::lstm ? 4 : 3; }
constexpr int64_t state_count(Cell cell) { return cell == Cell::lstm ? 2 : 1; }

/// The rows of one time step. Each is some whole number of `width` floats.
struct CellRows {
  int64_t width;
  const float* input;
  const float* biases;
  const float* state;
  /// The product of the hidden state and the recurrent weights. It is overwritten.
  float* sums;
  float* next_state;
};

/// `apply(function, result, count, a, b)` sets `count` floats, and ignores `b` for a function of one
/// argument.
template <class Apply>
void advance(Cell cell, const CellRows& rows, Apply apply) {
  using enum Function;
  const auto [width, input, biases, state, sums, next] = rows;
  apply(add, sums, gate_count(cell) * width, sums, biases);
  if (cell == Cell::gru) {
    float* const candidate = sums + 2 * width;
    apply(add, sums, 2 * width, input, sums);
    apply(sigmoid, sums, 2 * width, sums, sums);
    apply(mul, candidate, width, sums + width, candidate);
    apply(add, candidate, width, input + 2 * width, candidate);
    apply(tanh, candidate, width, candidate, candidate);
    apply(sub, next, width, state, candidate);
    apply(mul, next, width, sums, next);
    apply(add, next, width, candidate, next);
    return;
  }
  float* const candidate = sums + 3 * width;
  float* const memory = next + width;
  apply(add, sums, 4 * width, input, sums);
  apply(sigmoid, sums, 3 * width, sums, sums);
  apply(tanh, candidate, width, candidate, candidate);
  apply(mul, candidate, width, sums, candidate);
  apply(mul, memory, width, sums + 2 * width, state + width);
  apply(add, memory, width, memory, candidate);
  apply(tanh, next, width, memory, memory);
  apply(mul, next, width, sums + width, next);
}

}  // namespace intaglio
