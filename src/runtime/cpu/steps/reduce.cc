// Reductions and softmax.
#include "runtime/cpu/lines.h"
#include "runtime/cpu/operation.h"

namespace intaglio::runtime {
namespace {

/// Runs a kernel on each row of the last axis.
std::unique_ptr<Operation> along_rows(kernels::BlockKernel kernel) {
  return make_operation([kernel](const Invocation& call) {
    const Operand& input = call.inputs[0];
    const Walk rows(input.shape().first(input.rank - 1), {input.strides.data(), call.output.strides.data()});
    call.workers.parallel_items(
        rows.count(), input.columns(), [&](int64_t begin, int64_t end, std::byte* /*scratch*/) {
          rows.for_each_run(begin, end, [&](int64_t /*row*/, int64_t count, const auto& offsets) {
            kernel({.inputs = {{input.at(offsets[0]), rows.run_strides()[0]}},
                    .output = call.output.at(offsets[1]),
                    .output_stride = rows.run_strides()[1],
                    .rows = count,
                    .columns = input.columns()});
          });
        });
  });
}

/// Reduces an axis other than the last.
std::unique_ptr<Operation> down_columns(int64_t axis, kernels::BlockKernel kernel) {
  return make_operation([axis, kernel](const Invocation& call) {
    constexpr int64_t kPiece = 2048;
    const Operand& input = call.inputs[0];
    const Lines lines(input, call.output, axis);
    const int64_t pieces = ceil_div(lines.columns(), kPiece);
    const int64_t piece_size = input.sizes[axis] * std::min(kPiece, lines.columns());
    call.workers.parallel_items(lines.walk().count() * pieces, piece_size,
                                [&](int64_t begin, int64_t end, std::byte*) {
                                  for (int64_t item = begin; item < end; ++item) {
                                    const Walk::Offsets offsets = lines.walk().offsets(item / pieces);
                                    const int64_t column = item % pieces * kPiece;
                                    kernel({.inputs = {{input.at(offsets[0] + column), input.strides[axis]}},
                                            .output = call.output.at(offsets[1] + column),
                                            .rows = input.sizes[axis],
                                            .columns = std::min(kPiece, lines.columns() - column)});
                                  }
                                });
  });
}

}  // namespace

template <>
std::unique_ptr<Operation> prepare_step(const Preparation& preparation, const steps::Reduce& kind) {
  const auto reduction = static_cast<size_t>(kind.reduction);
  if (kind.axis + 1 < std::ssize(preparation.step.output.shape))
    return down_columns(kind.axis, preparation.kernels.reduce_columns[reduction]);
  return along_rows(preparation.kernels.reduce_rows[reduction]);
}

template <>
std::unique_ptr<Operation> prepare_step(const Preparation& preparation, const steps::Softmax& /*kind*/) {
  return along_rows(preparation.kernels.softmax_rows);
}

}  // namespace intaglio::runtime
