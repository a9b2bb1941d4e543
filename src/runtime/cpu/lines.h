#pragma once

#include "runtime/cpu/walk.h"

namespace intaglio::runtime {

/// Walks an input and an output over all their axes but `axis`.
inline Walk walk_other_axes(const Operand& input, Operand output, int64_t axis) {
  output.sizes[axis] = 1;
  return {output.shape(), {input.strides.data(), output.strides.data()}};
}

/// For a step that works along one axis: the positions in all the other axes of its input and output, with
/// those that are contiguous in both set apart as columns, so that a kernel can take them as vectors.
class Lines {
 public:
  Lines(const Operand& input, const Operand& output, int64_t axis)
      : walk_(walk_other_axes(input, output, axis)) {
    if (walk_.run_strides()[0] == 1 && walk_.run_strides()[1] == 1) {
      columns_ = walk_.run_length();
      walk_.drop_runs();
    }
  }

  /// The walk's operands are the input and the output.
  [[nodiscard]] const Walk& walk() const { return walk_; }
  [[nodiscard]] int64_t columns() const { return columns_; }

 private:
  Walk walk_;
  int64_t columns_ = 1;
};

}  // namespace intaglio::runtime
