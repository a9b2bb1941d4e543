#pragma once

#include "runtime/cpu/operation.h"
#include "runtime/cpu/walk.h"

namespace intaglio::runtime {

/// Walks an input and an output over all their axes but `axis`.
inline Walk walk_other_axes(const Operand& input, Operand output, int64_t axis) {
  output.sizes[axis] = 1;
  return {output.shape(), {input.strides.data(), output.strides.data()}};
}

/// Evenly spaced lines of one operand. Strides count elements.
template <class T>
struct LineRun {
  T* first;
  int64_t line_stride;
  int64_t stride;
};

/// Shares the lines along `axis` of a step's first input and its output among the threads. Calls
/// `visit(input, output, lines, scratch)` for each run of them.
template <class Input, class Output, class Visit>
void for_each_run_of_lines(const Invocation& call, int64_t axis, Visit visit) {
  const Operand& input = call.inputs[0];
  const Walk lines = walk_other_axes(input, call.output, axis);
  call.workers.parallel_items(
      lines.count(), input.sizes[axis], [&](int64_t begin, int64_t end, std::byte* scratch) {
        lines.for_each_run(begin, end, [&](int64_t /*line*/, int64_t count, const auto& offsets) {
          visit(
              LineRun<const Input>{input.at<Input>(offsets[0]), lines.run_strides()[0], input.strides[axis]},
              LineRun<Output>{call.output.at<Output>(offsets[1]), lines.run_strides()[1],
                              call.output.strides[axis]},
              count, scratch);
        });
      });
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
