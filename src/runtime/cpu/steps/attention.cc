// softmax(queries * keys) * values, a few rows at a time, so that the scores never leave the cache.
#include <cmath>

#include "runtime/cpu/gemm/attention_heads.h"
#include "runtime/cpu/gemm/float_product.h"
#include "runtime/cpu/gemm/narrow_attention.h"

namespace intaglio::runtime {
namespace {

using enum steps::Attention::Input;

using Scale = NarrowAttention::Scale;

/// The constant that scales the scores, or null if they have any other adjustment.
std::optional<Scale> plain_scale(const Preparation& preparation, const steps::Attention& kind) {
  const Step& step = preparation.step;
  if (step.inputs.size() == kFirstAdjustment) return Scale();
  const View& view = step.inputs.back();
  if (step.inputs.size() > kFirstAdjustment + 1 || view.space != Space::constants ||
      extent_of(view) != sizeof(float))
    return std::nullopt;
  const float value = *reinterpret_cast<const float*>(preparation.constants.data() + view.offset);
  const auto function = static_cast<Function>(kind.functions.front());
  if (function == Function::mul) return Scale{value};
  if (function != Function::div) return std::nullopt;
  int exponent = 0;
  const bool has_exact_inverse = std::frexp(value, &exponent) == 0.5F && std::isnormal(1 / value);
  return has_exact_inverse ? Scale{1 / value} : Scale{value, true};
}

class Attention final : public Operation {
 public:
  Attention(const Preparation& preparation, const steps::Attention& kind, bool is_guarded)
      : kernels_(preparation.kernels),
        is_guarded_(is_guarded),
        product_(preparation.kernels),
        epilogue_(preparation, true),
        tile_(preparation, kind) {
    const View& queries = preparation.input(kQueries);
    const View& output = preparation.step.output;
    const int64_t rank = std::ssize(output.shape);
    const int64_t most_keys = preparation.input(kValues).shape[rank - 2];
    key_floats_ = queries.shape.back() * round_up(most_keys, kTileColumns);
    value_floats_ = most_keys * round_up(output.shape.back(), kernels::kColumnBlock);
    floats_ = key_floats_ + value_floats_ + tile_.rows * tile_.stride;
    const std::optional scale = plain_scale(preparation, kind);
    if (scale && output.shape.back() <= NarrowAttention::kMostColumns &&
        output.shape[rank - 2] >= 2 * kernels_.lanes) {
      narrow_scale_ = scale;
      floats_ =
          NarrowAttention::scratch_floats(kernels_, queries.shape.back(), most_keys, output.shape.back());
    } else if (scale && !scale->divides) {
      score_product_.scale_by(scale->value);
      tile_.adjustments.clear();
    }
  }

  void run(const Invocation& call) const override {
    const BoundEpilogue epilogue(epilogue_, call);
    for_each_head(
        call, tile_.rows, epilogue_.scratch_bytes(),
        [&](const AttentionHead& head) {
          if (!narrow_scale_) pack(head);
        },
        [&](const AttentionHead& head, const QueryRows& rows, std::byte* scratch) {
          if (narrow_scale_) return attend_narrow(head, rows, epilogue, scratch);
          attend(head, rows, epilogue, scratch);
        });
  }

  [[nodiscard]] int64_t scratch_bytes() const override { return epilogue_.scratch_bytes() + floats_ * 4; }

 private:
  static float* keys(const AttentionHead& head, int64_t column) {
    return head.scratch + column * head.depth();
  }
  [[nodiscard]] float* values(const AttentionHead& head, int64_t column) const {
    return head.scratch + key_floats_ + column * head.keys();
  }
  [[nodiscard]] float* scores(const AttentionHead& head) const {
    return head.scratch + key_floats_ + value_floats_;
  }

  void pack(const AttentionHead& head) const {
    product_.pack(head.call.inputs[kKeys], head.offsets[kKeys], head.depth(), 0, head.keys(), keys(head, 0));
    product_.pack(head.call.inputs[kValues], head.offsets[kValues], head.keys(), 0,
                  head.call.output.columns(), values(head, 0));
  }

  void attend(const AttentionHead& head, const QueryRows& rows, const BoundEpilogue& epilogue,
              std::byte* scratch) const {
    for (int64_t row = rows.begin; row < rows.end; row += tile_.rows) {
      const int64_t count = std::min(tile_.rows, rows.end - row);
      score(head, row, count);
      for (int64_t column = 0; column < epilogue.columns(); column += kTileColumns) {
        const Tile tile{rows.head_start + row, count, column,
                        std::min(kTileColumns, epilogue.columns() - column)};
        product_.multiply(scores(head), tile_.stride, count,
                          {values(head, column), head.keys(), tile.columns},
                          reinterpret_cast<float*>(scratch), tile.stride());
        epilogue.finish(tile, scratch);
      }
    }
  }

  void attend_narrow(const AttentionHead& head, const QueryRows& rows, const BoundEpilogue& epilogue,
                     std::byte* scratch) const {
    const NarrowAttention narrow(kernels_, head.matrix(kKeys, head.depth(), head.keys()),
                                 head.matrix(kValues, head.keys(), epilogue.columns()),
                                 narrow_scale_.value_or(Scale()), is_guarded_, head.scratch);
    for (int64_t row = rows.begin; row < rows.end; row += narrow.tile_rows()) {
      const Tile tile{rows.head_start + row, std::min(narrow.tile_rows(), rows.end - row), 0,
                      epilogue.columns(), epilogue_.joins_rows()};
      narrow.run(head.rows(kQueries, row), tile, reinterpret_cast<float*>(scratch));
      epilogue.finish(tile, scratch);
    }
  }

  void score(const AttentionHead& head, int64_t first_row, int64_t rows) const {
    const kernels::Source queries = head.rows(kQueries, first_row);

    for (int64_t column = 0; column < head.keys(); column += kTileColumns) {
      score_product_.multiply(
          static_cast<const float*>(queries.data), queries.row_stride, rows,
          {keys(head, column), head.depth(), std::min(kTileColumns, head.keys() - column)},
          scores(head) + column, tile_.stride);
    }
    kernels_.softmax_rows(tile_.adjust(head, first_row, rows, scores(head)));
    // A softmax is NaN for all of its keys or for none.
    for (int64_t row = 0; is_guarded_ && row < rows; ++row) {
      float* const shares = scores(head) + row * tile_.stride;
      if (std::isnan(shares[0])) std::fill_n(shares, head.keys(), 0.0F);
    }
  }

  const kernels::Kernels& kernels_;
  bool is_guarded_;
  FloatProduct product_;
  /// This product's multiplier replaces an adjustment that only scales the scores.
  FloatProduct score_product_ = product_;
  CompiledEpilogue epilogue_;
  ScoreTile tile_;
  int64_t key_floats_;
  int64_t value_floats_;
  int64_t floats_;
  /// Set only if the heads are narrow enough for `NarrowAttention`.
  std::optional<Scale> narrow_scale_;
};

}  // namespace

template <>
std::unique_ptr<Operation> prepare_step(const Preparation& preparation, const steps::Attention& kind) {
  return std::make_unique<Attention>(preparation, kind, false);
}

template <>
std::unique_ptr<Operation> prepare_step(const Preparation& preparation, const steps::GuardedAttention& kind) {
  return std::make_unique<Attention>(preparation, kind, true);
}

}  // namespace intaglio::runtime
