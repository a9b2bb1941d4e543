// Programs whose heights and widths are bounded. Such a program is a template: once the inputs' shapes are
// known, it becomes an ordinary program in which every tensor is dense in its true size.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "intaglio/tensor.hpp"
#include "numerics/function.h"

namespace intaglio {

struct Program;

/// A length that follows from the inputs' shapes alone. Lengths are named by their slots in `Space::lengths`.
struct Size {
  int64_t slot = 0;
  /// Each is the slot of an earlier size. An input's own height or width has none, and no table.
  Shape arguments;
  /// With one argument, entry i is for the length i + 1. With none, the one entry is a constant.
  std::vector<int32_t> table;
  /// This combines two arguments.
  Function function = Function::identity;

  [[nodiscard]] bool is_given() const { return arguments.empty() && table.empty(); }
};

/// What the sizes must satisfy, as where two maps are added or a window must fit.
struct SizeRule {
  int64_t left = 0;
  int64_t right = 0;
  bool may_be_larger = false;
  /// The nodes that need it.
  std::vector<std::string> sources;
};

/// Throws unless the sizes and their rules name only slots that exist.
void verify_sizes(const Program& program);

/// The program for these lengths of the inputs' bounded axes, not yet verified. Throws if a rule fails.
Program instantiate(const Program& program, std::span<const int64_t> input_lengths);

}  // namespace intaglio
