// Attention with both products in int8, as docs/arithmetic.md describes.
#include <cmath>

#include "runtime/cpu/epilogue/epilogue.h"
#include "runtime/cpu/gemm/attention_heads.h"
#include "runtime/cpu/gemm/quantized_product.h"

namespace intaglio::runtime {
namespace {

using enum steps::Attention::Input;

class QuantizedAttention final : public Operation {
 public:
  QuantizedAttention(const Preparation& preparation, const steps::QuantizedAttention& kind)
      : kernels_(preparation.kernels),
        without_softmax_(kind.guarded != 0 ? 0 : NAN),
        epilogue_(preparation, true),
        tile_(preparation, kind),
        most_keys_(preparation.input(kKeys).shape.back()),
        most_channels_(
            round_up(std::max(preparation.input(kQueries).shape.back(), preparation.step.output.shape.back()),
                     kernels::kColumnBlock)),
        scoring_(kernels_, arithmetic::kOffsetRows, tile_.rows, preparation.input(kQueries).shape.back(),
                 most_keys_),
        mixing_(kernels_, arithmetic::kPositiveRows, tile_.rows, most_keys_,
                preparation.step.output.shape.back()) {}

  void run(const Invocation& call) const override {
    const BoundEpilogue epilogue(epilogue_, call);
    for_each_head(
        call, tile_.rows, epilogue_.scratch_bytes(), [&](const AttentionHead& head) { pack(head); },
        [&](const AttentionHead& head, const QueryRows& rows, std::byte* scratch) {
          for (int64_t row = rows.begin; row < rows.end; row += tile_.rows) {
            const int64_t count = std::min(tile_.rows, rows.end - row);
            score(head, row, count);
            mix(head, rows.head_start + row, count, epilogue, scratch);
          }
        });
  }

  [[nodiscard]] int64_t scratch_bytes() const override {
    return epilogue_.scratch_bytes() + 4 * floats() + scoring_.scratch_bytes() + mixing_.scratch_bytes();
  }

 private:
  // The scratch memory holds these, in this order.
  static float* scores(const AttentionHead& head) { return head.scratch; }
  [[nodiscard]] float* means(const AttentionHead& head) const {
    return scores(head) + tile_.rows * tile_.stride;
  }
  [[nodiscard]] float* centred(const AttentionHead& head) const { return means(head) + most_channels_; }
  [[nodiscard]] float* turned(const AttentionHead& head) const {
    return centred(head) + most_keys_ * most_channels_;
  }
  [[nodiscard]] std::byte* for_scoring(const AttentionHead& head) const {
    return reinterpret_cast<std::byte*>(head.scratch + floats());
  }
  [[nodiscard]] std::byte* for_mixing(const AttentionHead& head) const {
    return for_scoring(head) + scoring_.scratch_bytes();
  }
  [[nodiscard]] int64_t floats() const {
    return tile_.rows * tile_.stride + (1 + 2 * most_keys_) * most_channels_;
  }

  /// Takes a row for each key. Leaves their mean in `means`, and what remains of them in `centred`.
  void centre(const AttentionHead& head, const kernels::StridedMatrix<float>& rows) const {
    kernels::BlockArgs args{.inputs = {{rows.data, rows.depth_stride}, {means(head), 0}},
                            .output = means(head),
                            .rows = rows.depth,
                            .columns = rows.columns};
    if (rows.column_stride != 1) {
      kernels::copy_densely(kernels_, rows, centred(head));
      args.inputs[0] = {centred(head), rows.columns};
    }
    kernels_.reduce_columns[static_cast<size_t>(Reduction::sum)](args);
    for (float& mean : std::span(means(head), rows.columns)) mean /= std::max<float>(rows.depth, 1);
    args.output = centred(head);
    args.output_stride = rows.columns;
    kernels_.apply[static_cast<size_t>(Function::sub)](args);
  }

  void pack(const AttentionHead& head) const {
    centre(head, head.matrix(kKeys, head.depth(), head.keys()).transposed());
    scoring_.set_right(centred(head), head.depth(), head.keys(), for_scoring(head));

    const int64_t columns = head.call.output.columns();
    centre(head, head.matrix(kValues, head.keys(), columns));
    kernels::copy_densely(kernels_, {centred(head), columns, head.keys(), 1, columns}, turned(head));
    mixing_.set_right(turned(head), head.keys(), columns, for_mixing(head));
  }

  void score(const AttentionHead& head, int64_t first_row, int64_t rows) const {
    const kernels::Source queries = head.rows(kQueries, first_row);
    scoring_.set_left(static_cast<const float*>(queries.data), queries.row_stride, rows, head.depth(),
                      for_scoring(head));
    const QuantizedProduct::Result products{scores(head), tile_.stride, rows, 0, head.keys()};
    scoring_.multiply(head.depth(), products, for_scoring(head));
    // Unless an adjustment comes between, the softmax applies the queries' scales in its own pass.
    const float* factors = scoring_.left_scales(for_scoring(head));
    if (!tile_.adjustments.empty()) {
      scoring_.scale_rows(products, for_scoring(head));
      tile_.adjust(head, first_row, rows, scores(head));
      factors = nullptr;
    }
    mixing_.set_left_to_softmax(scores(head), tile_.stride, rows, head.keys(), factors, for_mixing(head));
  }

  void mix(const AttentionHead& head, int64_t first_row, int64_t rows, const BoundEpilogue& epilogue,
           std::byte* scratch) const {
    auto* const mixed = reinterpret_cast<float*>(scratch);
    for (int64_t column = 0; column < epilogue.columns(); column += kTileColumns) {
      const Tile tile{first_row, rows, column, std::min(kTileColumns, epilogue.columns() - column)};
      const QuantizedProduct::Result products{mixed, tile.stride(), rows, column, tile.columns};
      mixing_.multiply(head.keys(), products, for_mixing(head));
      mixing_.scale_rows(products, for_mixing(head));
      kernels_.apply[static_cast<size_t>(Function::add)](
          {.inputs = {{mixed, tile.stride()}, {means(head) + column, 0}},
           .output = mixed,
           .output_stride = tile.stride(),
           .rows = rows,
           .columns = tile.columns});
      for (int64_t row = 0; row < rows; ++row) {
        if (std::isnan(mixing_.left_scales(for_mixing(head))[row]))
          std::fill_n(mixed + row * tile.stride(), tile.columns, without_softmax_);
      }
      epilogue.finish(tile, scratch);
    }
  }

  const kernels::Kernels& kernels_;
  /// The result for a query whose softmax is NaN.
  float without_softmax_;
  CompiledEpilogue epilogue_;
  ScoreTile tile_;
  int64_t most_keys_;
  int64_t most_channels_;
  QuantizedProduct scoring_;
  QuantizedProduct mixing_;
};

}  // namespace

template <>
std::unique_ptr<Operation> prepare_step(const Preparation& preparation,
                                        const steps::QuantizedAttention& kind) {
  return std::make_unique<QuantizedAttention>(preparation, kind);
}

}  // namespace intaglio::runtime
