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
};

struct FunctionTraits {
  std::string_view name;
  int arity;
};

inline constexpr auto kFunctions = std::to_array<FunctionTraits>({
    {"identity", 1}, {"negate", 1},     {"abs", 1},   {"floor", 1},      {"ceil", 1},    {"round", 1},
    {"sqrt", 1},     {"exp", 1},        {"tanh", 1},  {"erf", 1},        {"sigmoid", 1}, {"silu", 1},
    {"gelu", 1},     {"hard_swish", 1}, {"clamp", 1}, {"leaky_relu", 1}, {"add", 2},     {"sub", 2},
    {"mul", 2},      {"div", 2},        {"min", 2},   {"max", 2},        {"prelu", 2},
});

inline constexpr size_t kFunctionCount = kFunctions.size();

constexpr const FunctionTraits& traits_of(Function function) {
  return kFunctions[static_cast<size_t>(function)];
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
