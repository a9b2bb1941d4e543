// softmax(queries * keys) * values, a few rows at a time, so that the scores never leave the cache.
#include <cmath>

#include "runtime/cpu/gemm/float_product.h"
#include "runtime/cpu/gemm/narrow_attention.h"
#include "runtime/cpu/operation.h"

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
        epilogue_(preparation, true) {
    const View& queries = preparation.input(kQueries);
    const View& output = preparation.step.output;
    const int64_t rank = std::ssize(output.shape);
    const int64_t most_keys = preparation.input(kValues).shape[rank - 2];
    require(preparation.step.inputs.size() <= Walk::kMostOperands, "it has too many inputs");
    for (const int64_t function : kind.functions) adjustments_.push_back(kernels_.apply[function]);
    // The stride is an odd number of cache lines, so that rows fall in different cache sets.
    score_stride_ = round_up(most_keys, 2 * kernels::kColumnBlock) + kernels::kColumnBlock;
    tile_rows_ = score_stride_ <= 1024 ? 24 : 8;
    key_floats_ = queries.shape.back() * round_up(most_keys, kTileColumns);
    value_floats_ = most_keys * round_up(output.shape.back(), kernels::kColumnBlock);
    floats_ = key_floats_ + value_floats_ + tile_rows_ * score_stride_;
    const std::optional scale = plain_scale(preparation, kind);
    if (scale && output.shape.back() <= NarrowAttention::kMostColumns &&
        output.shape[rank - 2] >= 2 * kernels_.lanes) {
      narrow_scale_ = scale;
      floats_ =
          NarrowAttention::scratch_floats(kernels_, queries.shape.back(), most_keys, output.shape.back());
    } else if (scale && !scale->divides) {
      score_product_.scale_by(scale->value);
      adjustments_.clear();
    }
  }

  void run(const Invocation& call) const override {
    const BoundEpilogue epilogue(epilogue_, call);
    const int batch_rank = call.output.rank - 2;
    std::array<const int64_t*, Walk::kMostOperands> strides{};
    std::ranges::transform(call.inputs, strides.begin(),
                           [](const Operand& input) { return input.strides.data(); });
    const Walk batches(call.output.shape().first(batch_rank), std::span(strides).first(call.inputs.size()));
    const int64_t rows = call.output.sizes[batch_rank];
    // Each thread packs the keys and values for itself, so heads are split only to keep the threads busy.
    const int64_t parts =
        std::min(ceil_div(rows, tile_rows_), ceil_div(4 * call.workers.count() - 3, batches.count()));

    const auto head_at = [&](int64_t batch, std::byte* scratch) {
      return Head{call, batches.offsets(batch),
                  reinterpret_cast<float*>(scratch + epilogue_.scratch_bytes())};
    };
    call.workers.parallel_groups(
        batches.count(), parts,
        [&](int64_t batch, std::byte* scratch) {
          if (!narrow_scale_) pack(head_at(batch, scratch));
        },
        [&](int64_t batch, int64_t index, std::byte* scratch) {
          const Rows part{batch * rows, rows * index / parts, rows * (index + 1) / parts};
          if (narrow_scale_) return attend_narrow(head_at(batch, scratch), part, epilogue, scratch);
          attend(head_at(batch, scratch), part, epilogue, scratch);
        });
  }

  [[nodiscard]] int64_t scratch_bytes() const override { return epilogue_.scratch_bytes() + floats_ * 4; }

 private:
  /// One set of matrices.
  struct Head {
    const Invocation& call;
    Walk::Offsets offsets;
    float* scratch;

    [[nodiscard]] int64_t depth() const { return call.inputs[kQueries].columns(); }
    [[nodiscard]] int64_t keys() const { return call.inputs[kKeys].columns(); }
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
  struct Rows {
    /// The output's row for the head's first query.
    int64_t head_start;
    int64_t begin;
    int64_t end;
  };

  static float* keys(const Head& head, int64_t column) { return head.scratch + column * head.depth(); }
  [[nodiscard]] float* values(const Head& head, int64_t column) const {
    return head.scratch + key_floats_ + column * head.keys();
  }
  [[nodiscard]] float* scores(const Head& head) const { return head.scratch + key_floats_ + value_floats_; }

  void pack(const Head& head) const {
    product_.pack(head.call.inputs[kKeys], head.offsets[kKeys], head.depth(), 0, head.keys(), keys(head, 0));
    product_.pack(head.call.inputs[kValues], head.offsets[kValues], head.keys(), 0,
                  head.call.output.columns(), values(head, 0));
  }

  void attend(const Head& head, const Rows& rows, const BoundEpilogue& epilogue, std::byte* scratch) const {
    for (int64_t row = rows.begin; row < rows.end; row += tile_rows_) {
      const int64_t count = std::min(tile_rows_, rows.end - row);
      score(head, row, count);
      for (int64_t column = 0; column < epilogue.columns(); column += kTileColumns) {
        const Tile tile{rows.head_start + row, count, column,
                        std::min(kTileColumns, epilogue.columns() - column)};
        product_.multiply(scores(head), score_stride_, count,
                          {values(head, column), head.keys(), tile.columns},
                          reinterpret_cast<float*>(scratch), tile.stride());
        epilogue.finish(tile, scratch);
      }
    }
  }

  void attend_narrow(const Head& head, const Rows& rows, const BoundEpilogue& epilogue,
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

  void score(const Head& head, int64_t first_row, int64_t rows) const {
    const kernels::Source queries = head.rows(kQueries, first_row);

    for (int64_t column = 0; column < head.keys(); column += kTileColumns) {
      score_product_.multiply(
          static_cast<const float*>(queries.data), queries.row_stride, rows,
          {keys(head, column), head.depth(), std::min(kTileColumns, head.keys() - column)},
          scores(head) + column, score_stride_);
    }
    kernels::BlockArgs in_place{.inputs = {{scores(head), score_stride_}},
                                .output = scores(head),
                                .output_stride = score_stride_,
                                .rows = rows,
                                .columns = head.keys()};
    for (size_t index = 0; index < adjustments_.size(); ++index) {
      in_place.inputs[1] = head.rows(kFirstAdjustment + index, first_row);
      adjustments_[index](in_place);
    }
    kernels_.softmax_rows(in_place);
    // A softmax is NaN for all of its keys or for none.
    for (int64_t row = 0; is_guarded_ && row < rows; ++row) {
      float* const shares = scores(head) + row * score_stride_;
      if (std::isnan(shares[0])) std::fill_n(shares, head.keys(), 0.0F);
    }
  }

  const kernels::Kernels& kernels_;
  bool is_guarded_;
  FloatProduct product_;
  /// This product's multiplier replaces an adjustment that only scales the scores.
  FloatProduct score_product_ = product_;
  CompiledEpilogue epilogue_;
  /// Each kernel takes the scores and one more input, such as a scale or a mask.
  std::vector<kernels::BlockKernel> adjustments_;
  int64_t score_stride_;
  int64_t tile_rows_;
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
