// Reductions and softmax.
#include "runtime/cpu/lines.h"
#include "runtime/cpu/steps/steps.h"

namespace intaglio::runtime {
namespace {

void require_floats(const Preparation& preparation) {
  require(preparation.input(0).dtype == DType::f32 && preparation.step.output.dtype == DType::f32,
          "it takes only floats");
}

/// Runs a kernel on each row of the last axis.
class AlongRows final : public Operation {
 public:
  AlongRows(const Preparation& preparation, kernels::BlockKernel kernel) : kernel_(kernel) {
    require_rows(preparation.input(0));
    require_rows(preparation.step.output);
  }

  void run(const Invocation& call) const override {
    const Operand& input = call.inputs[0];
    const Walk rows(input.shape().first(input.rank - 1), {input.strides.data(), call.output.strides.data()});
    call.workers.parallel_items(
        rows.count(), input.columns(), [&](int64_t begin, int64_t end, std::byte* /*scratch*/) {
          rows.for_each_run(begin, end, [&](int64_t /*row*/, int64_t count, const auto& offsets) {
            kernel_({.inputs = {{input.at(offsets[0]), rows.run_strides()[0]}},
                     .output = call.output.at(offsets[1]),
                     .output_stride = rows.run_strides()[1],
                     .rows = count,
                     .columns = input.columns()});
          });
        });
  }

 private:
  kernels::BlockKernel kernel_;
};

/// Reduces an axis other than the last.
class DownColumns final : public Operation {
 public:
  DownColumns(int64_t axis, kernels::BlockKernel kernel) : axis_(axis), kernel_(kernel) {}

  void run(const Invocation& call) const override {
    constexpr int64_t kPiece = 2048;
    const Operand& input = call.inputs[0];
    const Lines lines(input, call.output, axis_);
    const int64_t pieces = ceil_div(lines.columns(), kPiece);
    const int64_t piece_size = input.sizes[axis_] * std::min(kPiece, lines.columns());
    call.workers.parallel_items(
        lines.walk().count() * pieces, piece_size, [&](int64_t begin, int64_t end, std::byte*) {
          for (int64_t item = begin; item < end; ++item) {
            const Walk::Offsets offsets = lines.walk().offsets(item / pieces);
            const int64_t column = item % pieces * kPiece;
            kernel_({.inputs = {{input.at(offsets[0] + column), input.strides[axis_]}},
                     .output = call.output.at(offsets[1] + column),
                     .rows = input.sizes[axis_],
                     .columns = std::min(kPiece, lines.columns() - column)});
          }
        });
  }

 private:
  int64_t axis_;
  kernels::BlockKernel kernel_;
};

}  // namespace

std::unique_ptr<Operation> prepare_reduce(const Preparation& preparation) {
  require_floats(preparation);
  const View& output = preparation.step.output;
  const int64_t axis = preparation.parameter("axis", 0, kMaxRank - 1);
  const int64_t reduction = preparation.parameter("reduction", 0, kReductionCount - 1);
  require_same_but(preparation.input(0), output, axis);
  require(output.shape[axis] == 1, "its output keeps the axis that it reduces");
  if (axis + 1 < std::ssize(output.shape)) {
    return std::make_unique<DownColumns>(axis, preparation.kernels.reduce_columns[reduction]);
  }
  return std::make_unique<AlongRows>(preparation, preparation.kernels.reduce_rows[reduction]);
}

std::unique_ptr<Operation> prepare_softmax(const Preparation& preparation) {
  require_floats(preparation);
  require(preparation.input(0).shape == preparation.step.output.shape,
          "its input and output differ in shape");
  return std::make_unique<AlongRows>(preparation, preparation.kernels.softmax_rows);
}

}  // namespace intaglio::runtime
