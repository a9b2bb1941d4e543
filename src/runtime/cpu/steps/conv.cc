// Dense and grouped convolutions, and products with a constant matrix. There is no im2col: a region of the
// input is staged, and the product reads its patches in place, against weights that were packed at load.
#include <numeric>

#include "runtime/cpu/gemm/packed_weights.h"
#include "runtime/cpu/gemm/winograd.h"
#include "runtime/cpu/operation.h"

namespace intaglio::runtime {
namespace {

/// Rows that are staged together, and then share each panel of weights while it is in the cache.
constexpr int64_t kRowsTogether = 256;
constexpr int64_t kCheaplyStagedBytes = 1 << 20;
/// Fewer products, as in one iteration of a recurrence, are done before another core would have answered.
constexpr int64_t kFewestSharedProducts = 1 << 16;

/// Some rows of the output, which follow each other.
struct Rows {
  int64_t first;
  int64_t count;
  Patches patches;
};

/// Supplies patches for a pointwise convolution of any rank. Often the input can be read in place.
class PixelSource {
 public:
  PixelSource(const Preparation& preparation, const ConvWeights& weights, const Window& /*window*/)
      : pixel_(pixel_for_product(preparation, weights)),
        // With a stride that is a multiple of 1024, all rows would fall in a few cache sets.
        stride_bytes_(pixel_.bytes() + (pixel_.bytes() % 1024 == 0 ? kAlignment : 0)),
        is_usable_(pixel_.element_bytes == size_of(preparation.input(0).dtype) &&
                   std::gcd(pixel_.channels, weights.chunk) * pixel_.element_bytes %
                           (weights.product->tile_depth * pixel_.element_bytes * weights.share) ==
                       0) {
    // Weights that fit the first-level cache cost nothing to read again.
    const bool is_light = weights.group_outputs * pixel_.bytes() <= 32 << 10;
    most_rows_ = std::clamp<int64_t>((is_light ? 12 << 10 : 256 << 10) / stride_bytes_, 48, kRowsTogether);
    most_rows_ -= most_rows_ % 24;
  }

  [[nodiscard]] static std::span<const int32_t> taps() { return kTaps; }
  [[nodiscard]] int64_t most_rows() const { return most_rows_; }
  [[nodiscard]] int64_t bytes() const { return most_rows_ * stride_bytes_ + kAlignment; }
  [[nodiscard]] int64_t batches(const Operand& output) const {
    return ceil_div(element_count(output.shape().first(output.rank - 1)), most_rows_);
  }

  Rows stage(const Invocation& call, int64_t batch, int64_t group, std::byte* staged) const {
    const Operand& input = call.inputs[0];
    const Walk pixels(call.output.shape().first(input.rank - 1), {input.strides.data()});
    const int64_t first = batch * most_rows_;
    Rows rows{first, std::min(most_rows_, pixels.count() - first), {staged, stride_bytes_}};
    const int64_t stride = pixels.run_strides()[0];
    pixels.for_each_run(first, first + rows.count, [&](int64_t row, int64_t count, const auto& offsets) {
      const int64_t offset = offsets[0] + group * pixel_.channels;
      if (is_usable_ && count == rows.count) {
        rows.patches = {input.at(offset), stride * input.element_bytes};
      } else {
        pixel_.convert_pixels(input, offset, stride, count, staged + (row - first) * stride_bytes_,
                              stride_bytes_);
      }
    });
    return rows;
  }

 private:
  static constexpr int32_t kTaps[] = {0};

  StagedPixel pixel_;
  int64_t stride_bytes_;
  bool is_usable_;
  int64_t most_rows_;
};

class WindowSource {
 public:
  WindowSource(const Preparation& preparation, const ConvWeights& weights, const Window& window)
      : window_(window),
        pixel_(pixel_for_product(preparation, weights)),
        staging_(preparation.kernels, window, pixel_, lines_together(window), kWidest),
        padding_(weights.groups * pixel_.bytes()) {
    pixel_.convert(weights.zero_points, 0, padding_.data(), 0, 1,
                   weights.groups * weights.group_inputs * size_of(preparation.input(0).dtype));
  }

  [[nodiscard]] std::span<const int32_t> taps() const { return staging_.taps(); }
  [[nodiscard]] int64_t most_rows() const { return staging_.lines() * staging_.pixels(); }
  [[nodiscard]] int64_t bytes() const { return staging_.bytes(); }
  [[nodiscard]] int64_t batches(const Operand& output) const {
    return staging_.region_count(output.sizes[0]);
  }

  Rows stage(const Invocation& call, int64_t batch, int64_t group, std::byte* staged) const {
    const Region region = staging_.region(batch);
    staging_.fill(call.inputs[0], region, {group * pixel_.channels, padding_.data() + group * pixel_.bytes()},
                  staged);
    return {window_.row(region.plane, region.first_line, region.first_pixel),
            region.lines * region.pixels,
            {.data = staged, .origins = staging_.origins(0)}};
  }

 private:
  static constexpr int64_t kWidest = 1024;

  /// Regions are tall enough not to stage mostly the same lines. A line that is split is staged alone.
  static int64_t lines_together(const Window& window) {
    if (window.width.output > kWidest) return 1;
    return std::max(kRowsTogether / std::max<int64_t>(window.width.output, 1), window.height.overlap());
  }

  Window window_;
  StagedPixel pixel_;
  Staging staging_;
  AlignedBuffer padding_;
};

template <class Source>
class Conv final : public Operation {
 public:
  Conv(const Preparation& preparation, const ConvWeights& weights, const Window& window)
      : epilogue_(preparation, true, weights.largest_result),
        source_(preparation, weights, window),
        weights_(preparation, weights, source_.taps(), epilogue_),
        fewest_shared_outputs_(kFewestSharedProducts / std::max<int64_t>(weights.depth(), 1)) {}

  void run(const Invocation& call) const override {
    const BoundEpilogue epilogue(epilogue_, call);
    const int64_t most_rows = std::min(source_.most_rows(), epilogue.rows() / weights_.pixels());
    // Tiles are of even size, with whole blocks for the product and whole vectors for the epilogue.
    const int64_t tallest = weights_.tile_rows(epilogue.rows() / weights_.pixels(), call.workers.count());
    const int64_t row_tiles = ceil_div(most_rows, tallest);
    const int64_t tile_rows = std::min(round_up(ceil_div(most_rows, row_tiles), 8), tallest);
    const int64_t tiles = ceil_div(most_rows, tile_rows) * weights_.column_tiles();
    const int64_t tasks = source_.batches(call.output) * weights_.groups() * tiles;
    // Each task stages its rows anew, so large regions, as of a wide dilation, get one task for each thread.
    int64_t grain = source_.bytes() > kCheaplyStagedBytes ? ceil_div(tiles, call.workers.count()) : 1;
    if (epilogue.rows() * epilogue.columns() < fewest_shared_outputs_) grain = tasks;

    call.workers.parallel_for(ceil_div(tasks, grain), [&](int64_t first, int64_t last, std::byte* scratch) {
      const int64_t begin = first * grain;
      const int64_t end = std::min(last * grain, tasks);
      for (int64_t staging = begin / tiles; staging * tiles < end; ++staging) {
        const int64_t group = weights_.groups() == 1 ? 0 : staging % weights_.groups();
        const int64_t batch = weights_.groups() == 1 ? staging : staging / weights_.groups();
        const Rows rows = source_.stage(call, batch, group, scratch + epilogue_.scratch_bytes());
        int64_t task = staging * tiles;
        for (int64_t column_tile = 0; column_tile < weights_.column_tiles(); ++column_tile) {
          for (int64_t row = 0; row < most_rows; row += tile_rows, ++task) {
            if (task < begin || task >= end || row >= rows.count) continue;
            weights_.multiply(rows.patches.from_row(row), rows.first + row,
                              std::min(tile_rows, rows.count - row), group, column_tile, epilogue, scratch);
          }
        }
      }
    });
  }

  [[nodiscard]] int64_t scratch_bytes() const override { return epilogue_.scratch_bytes() + source_.bytes(); }
  [[nodiscard]] Unpacker unpacker() const override { return weights_.unpacker(); }

 private:
  CompiledEpilogue epilogue_;
  Source source_;
  PackedWeights weights_;
  int64_t fewest_shared_outputs_;
};

}  // namespace

template <>
std::unique_ptr<Operation> prepare_step(const Preparation& preparation, const steps::Conv& kind) {
  ConvWeights weights(preparation, kind);
  weights.chunk = kind.chunk;
  weights.merge_narrow_groups();
  Window window(preparation.step, kind, weights.kernel);
  weights.choose_product(preparation);
  weights.fill_lanes(window, preparation.kernels);
  if (weights.pixels == 1 && window.is_pointwise())
    return std::make_unique<Conv<PixelSource>>(preparation, weights, window);
  if (auto winograd = prepare_winograd(preparation, weights, window)) return winograd;
  weights.join_pixels(window);
  return std::make_unique<Conv<WindowSource>>(preparation, weights, window);
}

}  // namespace intaglio::runtime
