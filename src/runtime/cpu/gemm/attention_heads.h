// What the float and the quantized attention share: the walk over heads, and the adjustments of their scores.
#pragma once

#include "runtime/cpu/kernels/panels.h"
#include "runtime/cpu/operation.h"
#include "runtime/cpu/walk.h"

namespace intaglio::runtime {

/// One set of matrices.
struct AttentionHead {
  const Invocation& call;
  Walk::Offsets offsets;
  /// The scratch memory after the epilogue's.
  float* scratch;

  [[nodiscard]] int64_t depth() const { return call.inputs[steps::Attention::kQueries].columns(); }
  [[nodiscard]] int64_t keys() const { return call.inputs[steps::Attention::kKeys].columns(); }
  [[nodiscard]] kernels::Source rows(size_t input, int64_t first) const {
    const Operand& operand = call.inputs[input];
    const int64_t stride = operand.strides[operand.rank - 2];
    return {operand.at(offsets[input] + first * stride), stride, operand.strides[operand.rank - 1] == 0};
  }
  [[nodiscard]] kernels::StridedMatrix<float> matrix(size_t input, int64_t depth, int64_t columns) const {
    const Operand& operand = call.inputs[input];
    return {operand.at<float>(offsets[input]), depth, columns, operand.strides[operand.rank - 2],
            operand.strides[operand.rank - 1]};
  }
};

/// Some of a head's queries.
struct QueryRows {
  /// The output's row for the head's first query.
  int64_t head_start;
  int64_t begin;
  int64_t end;
};

/// The scores of a few queries, which never leave the cache.
struct ScoreTile {
  ScoreTile(const Preparation& preparation, const steps::Attention& kind)
      // The stride is an odd number of cache lines, so that rows fall in different cache sets.
      : stride(round_up(preparation.input(steps::Attention::kKeys).shape.back(), 2 * kernels::kColumnBlock) +
               kernels::kColumnBlock),
        rows(stride <= 1024 ? 24 : 8),
        adjustments(kind.functions),
        table(preparation.kernels) {
    require(preparation.step.inputs.size() <= Walk::kMostOperands, "it has too many inputs");
  }

  /// Gives the scores as the arguments of a kernel that works in place.
  kernels::BlockArgs adjust(const AttentionHead& head, int64_t first_row, int64_t count,
                            float* scores) const {
    const kernels::BlockArgs in_place{.inputs = {{scores, stride}},
                                      .output = scores,
                                      .output_stride = stride,
                                      .rows = count,
                                      .columns = head.keys()};
    size_t input = steps::Attention::kFirstAdjustment;
    for (const int64_t function : adjustments) {
      kernels::BlockArgs args = in_place;
      if (static_cast<Function>(function) == Function::select)
        args.inputs[2] = std::exchange(args.inputs[0], head.rows(input++, first_row));
      args.inputs[1] = head.rows(input++, first_row);
      table.apply[function](args);
    }
    return in_place;
  }

  int64_t stride;
  int64_t rows;
  /// As `steps::Attention::functions`.
  Shape adjustments;
  const kernels::Kernels& table;
};

/// A thread calls `pack(head)` once, before its first `attend(head, rows, scratch)` on that head.
template <class Pack, class Attend>
void for_each_head(const Invocation& call, int64_t tile_rows, int64_t epilogue_bytes, Pack pack,
                   Attend attend) {
  const int batch_rank = call.output.rank - 2;
  std::array<const int64_t*, Walk::kMostOperands> strides{};
  std::ranges::transform(call.inputs, strides.begin(),
                         [](const Operand& input) { return input.strides.data(); });
  const Walk batches(call.output.shape().first(batch_rank), std::span(strides).first(call.inputs.size()));
  const int64_t rows = call.output.sizes[batch_rank];
  // Each thread packs the keys and values for itself, so heads are split only to keep the threads busy.
  const int64_t parts =
      std::min(ceil_div(rows, tile_rows), ceil_div(4 * call.workers.count() - 3, batches.count()));

  const auto head_at = [&](int64_t batch, std::byte* scratch) {
    return AttentionHead{call, batches.offsets(batch), reinterpret_cast<float*>(scratch + epilogue_bytes)};
  };
  call.workers.parallel_groups(
      batches.count(), parts, [&](int64_t batch, std::byte* scratch) { pack(head_at(batch, scratch)); },
      [&](int64_t batch, int64_t index, std::byte* scratch) {
        attend(head_at(batch, scratch),
               QueryRows{batch * rows, rows * index / parts, rows * (index + 1) / parts}, scratch);
      });
}

}  // namespace intaglio::runtime
