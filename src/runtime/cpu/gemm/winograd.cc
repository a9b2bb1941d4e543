// Winograd's F(4x4, 3x3), in whole numbers.
//
// The weights' transform has sixths and twenty-fourths, so it is taken 24 times. Its last row is taken only 6
// times, and the output's transform makes up for that. Transformed weights then stay within 18,432 and
// transformed bytes within 25,500, so both are int16. The result is 576 times the true sum, modulo 2^32.
// Nine has an inverse there. The other factor, 64, leaves 26 bits, so the true sum must be below 2^25.
#include "runtime/cpu/gemm/winograd.h"

#include "runtime/cpu/epilogue/epilogue.h"
#include "runtime/cpu/kernels/registry.h"
#include "runtime/cpu/window/staging.h"

namespace intaglio::runtime {
namespace {

using kernels::kWinogradPoints;

/// The tiles that are multiplied together. Their points and sums should fit the second-level cache.
constexpr int64_t kMostTiles = 28;
/// The input channels whose weights are transformed as one vector. A layer with fewer has too little to gain.
constexpr int64_t kInputsTogether = 8;

bool sums_fit(const ConvWeights& weights) {
  const auto* codes = reinterpret_cast<const int8_t*>(weights.data);
  for (int64_t output = 0; output < weights.group_outputs; ++output) {
    int64_t total = 0;
    int64_t magnitude = 0;
    for (const int8_t weight : std::span(codes + output * weights.depth(), weights.depth())) {
      total += weight;
      magnitude += std::abs(weight);
    }
    if ((magnitude + std::abs(total)) / 2 * UINT8_MAX >= 1 << 25) return false;
  }
  return true;
}

/// Estimates the time for one vector of output channels, in int16 products. Loading the weights counts as
/// well, since the transformed weights are up to eight times as large.
bool is_faster(const kernels::Kernels& kernels, const ConvWeights& weights, const Window& window) {
  constexpr double kBytesPerProduct = 8;
  constexpr double kInputTransform = 160;
  constexpr double kOutputTransform = 350;
  constexpr double kMargin = 1.2;
  const kernels::Product& pairs = kernels::choose_product(kernels, DType::i16, DType::i16);
  const auto cost_of_pairs = static_cast<double>(pairs.cost);
  const auto product = [&](const kernels::Product& gemm, int64_t rows, int64_t depth) {
    return ceil_div(depth, gemm.tile_depth) *
           (rows * gemm.cost / cost_of_pairs + 4 * kernels.lanes / kBytesPerProduct);
  };
  const int64_t tiles = ceil_div(window.height.output, 4) * ceil_div(window.width.output, 4);
  // Many megabytes more of weights for a small map cost more at load, and in memory, than they are worth.
  if (tiles < 32 && kWinogradPoints * 2 * weights.group_inputs * weights.group_outputs > 5 << 20)
    return false;
  const double inputs_per_output = static_cast<double>(ceil_div(weights.group_inputs, 2 * kernels.lanes)) /
                                   ceil_div(weights.group_outputs, kernels.lanes);
  const double winograd = kWinogradPoints * product(pairs, tiles, weights.group_inputs) +
                          tiles * (inputs_per_output * kInputTransform + kOutputTransform);
  const double direct =
      product(*weights.product, window.height.output * window.width.output, weights.depth());
  const double lanes_used =
      static_cast<double>(weights.group_outputs) / round_up(weights.group_outputs, kernels.lanes);
  return kMargin * winograd < direct * (weights.share > 1 || weights.pixels > 1 ? lanes_used : 1);
}

using StoredWeights = int8_t __attribute__((vector_size(kInputsTogether)));
using Weights = int16_t __attribute__((vector_size(2 * kInputsTogether)));

std::array<Weights, 6> spread_three(Weights a, Weights b, Weights c) {
  return {6 * a, -4 * (a + b + c), -4 * (a - b + c), a + 2 * b + 4 * c, a - 2 * b + 4 * c, 6 * c};
}

/// Transforms one output channel's weights, from [tap][input] to [point][input].
void transform_weights(const int8_t* weights, int64_t inputs, int16_t* points) {
  for (int64_t next = 0; next < inputs; next += kInputsTogether) {
    const int64_t input = std::min(next, inputs - kInputsTogether);
    const auto tap = [&](int y, int x) {
      StoredWeights stored;
      std::memcpy(&stored, weights + (3 * y + x) * inputs + input, sizeof stored);
      return __builtin_convertvector(stored, Weights);
    };
    const auto line = [&](int y) { return spread_three(tap(y, 0), tap(y, 1), tap(y, 2)); };
    const std::array<std::array<Weights, 6>, 3> lines = {line(0), line(1), line(2)};
    for (int x = 0; x < 6; ++x) {
      const std::array<Weights, 6> column = spread_three(lines[0][x], lines[1][x], lines[2][x]);
      for (int y = 0; y < 6; ++y)
        std::memcpy(points + (6 * y + x) * inputs + input, &column[y], sizeof(Weights));
    }
  }
}

/// A window whose outputs are tiles.
Window over_tiles(Window window) {
  for (WindowAxis* axis : {&window.height, &window.width}) {
    axis->output = ceil_div(axis->output, 4);
    axis->kernel = 6;
    axis->stride = 4;
  }
  return window;
}

class Winograd final : public Operation {
 public:
  Winograd(const Preparation& preparation, const ConvWeights& weights, const Window& window)
      : kernels_(preparation.kernels),
        epilogue_(preparation, true, weights.largest_result),
        window_(window),
        inputs_(weights.group_inputs),
        padded_inputs_(round_up(inputs_, 2 * kernels_.lanes)),
        outputs_(weights.group_outputs),
        padded_outputs_(round_up(outputs_, kernels_.lanes)),
        stretch_{.words = ceil_div(inputs_, 2)},
        staging_(kernels_, over_tiles(window), {kernels_.widen_bytes, inputs_, 2},
                 kMostTiles / ceil_div(window.width.output, 4), kMostTiles),
        padding_(inputs_),
        multipliers_(weights.multipliers.begin(), weights.multipliers.end()),
        biases_(weights.biases.begin(), weights.biases.end()) {
    kernels_.widen_bytes(weights.zero_points, 0, padding_.data(), 0, 1, inputs_);
    multipliers_.resize(padded_outputs_);
    biases_.resize(padded_outputs_);
    weights_ = preparation.cache.get("winograd", {},
                                     [&] { return pack(reinterpret_cast<const int8_t*>(weights.data)); });
  }

  void run(const Invocation& call) const override {
    const BoundEpilogue epilogue(epilogue_, call);
    call.workers.parallel_groups(
        staging_.region_count(call.output.sizes[0]), ceil_div(outputs_, kTileColumns),
        [&](int64_t region, std::byte* scratch) {
          const Region tiles = staging_.region(region);
          std::byte* const staged = scratch + epilogue_.scratch_bytes();
          staging_.fill(call.inputs[0], tiles, {0, padding_.data()}, staged);
          transform_input(tiles, staged, points_in(scratch));
        },
        [&](int64_t region, int64_t column_tile, std::byte* scratch) {
          const Region tiles = staging_.region(region);
          int16_t* const points = points_in(scratch);
          auto* const sums = reinterpret_cast<int32_t*>(points + kWinogradPoints * point_stride());
          multiply(points, tiles.lines * tiles.pixels, column_tile * kTileColumns, sums);
          finish(epilogue, tiles, column_tile * kTileColumns, sums, scratch);
        });
  }

  [[nodiscard]] int64_t scratch_bytes() const override {
    return epilogue_.scratch_bytes() + staging_.bytes() +
           kWinogradPoints * (point_stride() * 2 + sum_stride() * 4);
  }

 private:
  // Each stride is an odd number of cache lines, so that the points of a tile fall in different cache sets.
  [[nodiscard]] int64_t point_stride() const { return round_up(kMostTiles * padded_inputs_, 64) + 32; }
  [[nodiscard]] int64_t sum_stride() const { return round_up(kMostTiles * width_at(0), 32) + 16; }

  [[nodiscard]] int16_t* points_in(std::byte* scratch) const {
    return reinterpret_cast<int16_t*>(scratch + epilogue_.scratch_bytes() + staging_.bytes());
  }
  [[nodiscard]] int64_t width_at(int64_t column) const {
    return std::min(kTileColumns, padded_outputs_ - column);
  }
  [[nodiscard]] int32_t* weights_at(const AlignedBuffer& packed, int64_t column, int64_t point) const {
    return packed.data<int32_t>() + (column * kWinogradPoints + point * width_at(column)) * stretch_.words;
  }

  [[nodiscard]] AlignedBuffer pack(const int8_t* weights) const {
    AlignedBuffer packed(kWinogradPoints * padded_outputs_ * stretch_.words * 4);
    std::vector<int16_t> points(kTileColumns * kWinogradPoints * inputs_);
    for (int64_t column = 0; column < outputs_; column += kTileColumns) {
      const int64_t columns = std::min(kTileColumns, outputs_ - column);
      for (int64_t i = 0; i < columns; ++i)
        transform_weights(weights + (column + i) * 9 * inputs_, inputs_,
                          &points[i * kWinogradPoints * inputs_]);
      for (int64_t point = 0; point < kWinogradPoints; ++point) {
        const kernels::StoredWeights stored{reinterpret_cast<std::byte*>(&points[point * inputs_]),
                                            DType::i16, inputs_, columns, kWinogradPoints * inputs_};
        product_.pack(kernels_, product_, stored,
                      reinterpret_cast<std::byte*>(weights_at(packed, column, point)));
      }
    }
    return packed;
  }

  void transform_input(const Region& tiles, const std::byte* staged, int16_t* points) const {
    for (int64_t line = 0; line < tiles.lines; ++line, points += tiles.pixels * padded_inputs_) {
      kernels_.winograd_input({.pixels = staged,
                               .origins = staging_.origins(line),
                               .pixel_stride = inputs_,
                               .line_stride = staging_.line_bytes() / 2,
                               .channels = padded_inputs_,
                               .points = {points, padded_inputs_, point_stride(), tiles.pixels}});
    }
  }

  void multiply(const int16_t* points, int64_t tiles, int64_t column, int32_t* sums) const {
    for (int64_t point = 0; point < kWinogradPoints; ++point) {
      product_.multiply({.patches = points + point * point_stride(),
                         .patch_stride_bytes = padded_inputs_ * 2,
                         .stretches = &stretch_,
                         .weights = weights_at(*weights_, column, point),
                         .depth = stretch_.words,
                         .output = reinterpret_cast<float*>(sums + point * sum_stride()),
                         .output_stride = width_at(column),
                         .rows = tiles,
                         .columns = width_at(column)});
    }
  }

  /// Transforms the sums back and runs the epilogue, on as many Winograd tiles at a time as it has room for.
  void finish(const BoundEpilogue& epilogue, const Region& tiles, int64_t column, int32_t* sums,
              std::byte* scratch) const {
    Tile tile{.first_column = column, .columns = std::min(kTileColumns, outputs_ - column)};
    const int64_t most = kTileFloats / (16 * tile.stride());
    for (int64_t line = 0; line < tiles.lines; ++line) {
      for (int64_t first = 0; first < tiles.pixels; first += most) {
        const int64_t count = std::min(most, tiles.pixels - first);
        const int64_t line_floats = 4 * count * tile.stride();
        kernels_.winograd_output({.points = {sums + (line * tiles.pixels + first) * width_at(column),
                                             width_at(column), sum_stride(), count},
                                  .columns = width_at(column),
                                  .multipliers = &multipliers_[column],
                                  .biases = &biases_[column],
                                  .output = reinterpret_cast<float*>(scratch),
                                  .pixel_stride = tile.stride(),
                                  .line_stride = line_floats});
        const int64_t top = 4 * (tiles.first_line + line);
        const int64_t left = 4 * (tiles.first_pixel + first);
        tile.rows = std::min(4 * count, window_.width.output - left);
        for (int64_t y = 0; y < 4 && top + y < window_.height.output; ++y) {
          tile.first_row = window_.row(tiles.plane, top + y, left);
          epilogue.finish(tile, scratch + y * line_floats * sizeof(float));
        }
      }
    }
  }

  const kernels::Kernels& kernels_;
  const kernels::Product& product_ = kernels::choose_product(kernels_, DType::i16, DType::i16);
  CompiledEpilogue epilogue_;
  Window window_;
  int64_t inputs_;
  int64_t padded_inputs_;
  int64_t outputs_;
  int64_t padded_outputs_;
  kernels::Stretch stretch_;
  Staging staging_;
  std::vector<int16_t> padding_;
  /// The transformed weights, as [column tile][point], each packed as panels.
  std::shared_ptr<const AlignedBuffer> weights_;
  std::vector<float> multipliers_;
  std::vector<float> biases_;
};

}  // namespace

std::unique_ptr<Operation> prepare_winograd(const Preparation& preparation, const ConvWeights& weights,
                                            const Window& window) {
  const auto is_plain_three = [](const WindowAxis& axis) {
    return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1 && axis.output > 0;
  };
  const bool fits = preparation.input(0).dtype == DType::u8 && weights.groups == 1 && weights.chunk == 0 &&
                    weights.group_inputs >= kInputsTogether && weights.group_outputs > 0 &&
                    window.depth.kernel == 1 && is_plain_three(window.height) && is_plain_three(window.width);
  if (!fits || !is_faster(preparation.kernels, weights, window) ||
      !*preparation.cache.get("sums fit", {}, [&] { return sums_fit(weights); }))
    return nullptr;
  return std::make_unique<Winograd>(preparation, weights, window);
}

}  // namespace intaglio::runtime
