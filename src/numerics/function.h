// The pointwise functions. The graph, the file and the kernels all name them by this one list.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace intaglio {

/// The numbers are stored in .itg files: append, never reorder.
enum class Function : uint8_t {
  identity,
  negate,
  abs,
  floor,
  ceil,
  round,
  sqrt,
  exp,
  tanh,
  erf,
  sigmoid,
  silu,
  gelu,
  hard_swish,
  clamp,       ///< Parameters: the lower and the upper bound.
  leaky_relu,  ///< Parameter: the slope below zero.
  add,
  sub,
  mul,
  div,
  min,
  max,
  prelu,
  /// The comparisons give 1 or 0, in the type of their arguments.
  equal,
  less,
  less_equal,
  select,  ///< The second argument where the first is not zero, and the third elsewhere.
  log,
  log1p,
  expm1,
  sin,
  cos,
  atan,
  pow,
  fmod,  ///< The remainder with the sign of the dividend.
  /// These take only integers and booleans.
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
};

struct FunctionTraits {
  std::string_view name;
  int arity;
};

inline constexpr auto kFunctions = std::to_array<FunctionTraits>({
    {"identity", 1}, {"negate", 1},     {"abs", 1},        {"floor", 1},       {"ceil", 1},    {"round", 1},
    {"sqrt", 1},     {"exp", 1},        {"tanh", 1},       {"erf", 1},         {"sigmoid", 1}, {"silu", 1},
    {"gelu", 1},     {"hard_swish", 1}, {"clamp", 1},      {"leaky_relu", 1},  {"add", 2},     {"sub", 2},
    {"mul", 2},      {"div", 2},        {"min", 2},        {"max", 2},         {"prelu", 2},   {"equal", 2},
    {"less", 2},     {"less_equal", 2}, {"select", 3},     {"log", 1},         {"log1p", 1},   {"expm1", 1},
    {"sin", 1},      {"cos", 1},        {"atan", 1},       {"pow", 2},         {"fmod", 2},    {"bit_and", 2},
    {"bit_or", 2},   {"bit_xor", 2},    {"shift_left", 2}, {"shift_right", 2},
});

inline constexpr size_t kFunctionCount = kFunctions.size();

constexpr const FunctionTraits& traits_of(Function function) {
  return kFunctions[static_cast<size_t>(function)];
}

constexpr bool takes_floats(Function function) {
  return function < Function::bit_and || function > Function::shift_right;
}

/// Constants that are part of a function, such as the bounds of a clamp.
struct FunctionParameters {
  float first = 0;
  float second = 0;
};

/// How a reduction combines two elements. The numbers are stored in .itg files.
enum class Reduction : uint8_t { sum, product, min, max };

inline constexpr size_t kReductionCount = 4;

}  // namespace intaglio
