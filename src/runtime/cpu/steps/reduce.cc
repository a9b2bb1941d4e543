// Reductions and softmax.
#include "runtime/cpu/lines.h"
#include "runtime/cpu/operation.h"

namespace intaglio::runtime {
namespace {

/// Runs a kernel on each row of the last axis.
class AlongRows final : public Operation {
 public:
  explicit AlongRows(kernels::BlockKernel kernel) : kernel_(kernel) {}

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

template <>
std::unique_ptr<Operation> prepare_step(const Preparation& preparation, const steps::Reduce& kind) {
  const auto reduction = static_cast<size_t>(kind.reduction);
  if (kind.axis + 1 < std::ssize(preparation.step.output.shape))
    return std::make_unique<DownColumns>(kind.axis, preparation.kernels.reduce_columns[reduction]);
  return std::make_unique<AlongRows>(preparation.kernels.reduce_rows[reduction]);
}

template <>
std::unique_ptr<Operation> prepare_step(const Preparation& preparation, const steps::Softmax& /*kind*/) {
  return std::make_unique<AlongRows>(preparation.kernels.softmax_rows);
}

}  // namespace intaglio::runtime
