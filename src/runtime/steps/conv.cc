// Dense and grouped convolutions, and products with a constant matrix: gather patches, multiply, finish.
#include "kernels/registry.h"
#include "runtime/filter.h"
#include "runtime/formula.h"
#include "runtime/panels.h"
#include "runtime/patches.h"
#include "runtime/steps/steps.h"

namespace intaglio::runtime {
namespace {

class Conv final : public Operation {
 public:
  Conv(const Preparation& preparation, const Filter& filter)
      : gemm_(preparation.kernels.gemm[kernels::storage_of(preparation.input(0).dtype)]),
        formula_(preparation, true),
        patches_(preparation, Window(preparation, filter.kernel), filter.group_inputs, filter.zero_points),
        lanes_(preparation.kernels.lanes),
        groups_(filter.groups),
        columns_(filter.group_outputs),
        padded_columns_(round_up(columns_, lanes_)),
        depth_(ceil_div(filter.depth(), gemm_.elements_per_word)),
        weights_(groups_ * padded_columns_ * depth_ * 4),
        multipliers_(groups_ * padded_columns_),
        biases_(groups_ * padded_columns_) {
    const int64_t chunk = preparation.parameter("chunk", 0, INT32_MAX);
    require(chunk % 4 == 0 && (chunk == 0 || gemm_.elements_per_word > 1),
            "its chunk is not a whole number of words");
    chunk_ = chunk == 0 ? depth_ : chunk / gemm_.elements_per_word;

    for (int64_t group = 0; group < groups_; ++group) {
      const int64_t place = group * padded_columns_;
      std::ranges::copy(filter.multipliers.subspan(group * columns_, columns_), multipliers_.begin() + place);
      std::ranges::copy(filter.biases.subspan(group * columns_, columns_), biases_.begin() + place);
      const auto pack = [&]<class Packed, class Stored>(Packed, Stored) {
        const Stored* stored =
            reinterpret_cast<const Stored*>(filter.weights) + group * columns_ * filter.depth();
        pack_panels<Packed, Stored>(preparation.kernels,
                                    {stored, filter.depth(), columns_, 1, filter.depth()},
                                    reinterpret_cast<Packed*>(weights_.data<int32_t>() + place * depth_));
      };
      if (gemm_.elements_per_word == 1) pack(float{}, float{});
      if (gemm_.elements_per_word == 2 && filter.weight_type == DType::i8) pack(int16_t{}, int8_t{});
      if (filter.weight_type == DType::i16) pack(int16_t{}, int16_t{});
      if (gemm_.elements_per_word == 4) pack(int8_t{}, int8_t{});
    }

    // Tall tiles read the weights less often, but their patches should still fit the second-level cache.
    constexpr int64_t kPatchBytes = 384 << 10;
    const int64_t tile_width =
        round_up(std::clamp<int64_t>(columns_, 1, kTileColumns), kernels::kColumnBlock);
    most_rows_ = std::clamp<int64_t>(kPatchBytes / patches_.stride_bytes(), 12,
                                     std::min<int64_t>(kTileFloats / tile_width, 128));
  }

  void run(const Invocation& call) const override {
    const Operand& input = call.inputs[0];
    const BoundFormula formula(formula_, call);
    const Walk pixels(call.output.shape().first(input.rank - 1), {input.strides.data()});
    const int64_t rows = formula.rows();
    const int64_t row_tiles = ceil_div(rows, most_rows_);
    const int64_t column_tiles = ceil_div(columns_, kTileColumns);
    // Threads that split the columns each gather the same patches, so they do that only for want of rows.
    const int64_t wanted_tasks = call.workers.count() == 1 ? 1 : 2 * call.workers.count();
    const int64_t splits = std::min(column_tiles, ceil_div(wanted_tasks, row_tiles * groups_));

    call.workers.parallel_for(
        row_tiles * groups_ * splits, [&](int64_t begin, int64_t end, std::byte* scratch) {
          Patches patches{};
          for (int64_t task = begin; task < end; ++task) {
            const int64_t split = task % splits;
            const int64_t group = task / splits % groups_;
            const int64_t row_tile = task / splits / groups_;
            const int64_t first_row = rows * row_tile / row_tiles;
            const int64_t tile_rows = rows * (row_tile + 1) / row_tiles - first_row;
            if (task == begin || split == 0) {
              patches = patches_.gather(input, pixels, group, first_row, tile_rows,
                                        scratch + formula_.scratch_bytes());
            }
            for (int64_t index = column_tiles * split / splits; index < column_tiles * (split + 1) / splits;
                 ++index) {
              const int64_t column = index * kTileColumns;
              const Tile tile{first_row, tile_rows, group * columns_ + column,
                              std::min(kTileColumns, columns_ - column)};
              multiply(patches, tile, group * padded_columns_ + column, reinterpret_cast<float*>(scratch));
              formula.finish(tile, scratch);
            }
          }
        });
  }

  [[nodiscard]] int64_t scratch_bytes() const override {
    return formula_.scratch_bytes() + most_rows_ * patches_.stride_bytes();
  }

 private:
  void multiply(const Patches& patches, const Tile& tile, int64_t packed_column, float* result) const {
    gemm_.multiply({.patches = patches.data,
                    .patch_stride_bytes = patches.stride_bytes,
                    .weights = weights_.data<int32_t>() + packed_column * depth_,
                    .depth = depth_,
                    .chunk = chunk_,
                    .multipliers = multipliers_.data() + packed_column,
                    .biases = biases_.data() + packed_column,
                    .output = result,
                    .output_stride = tile.stride(),
                    .rows = tile.rows,
                    .columns = round_up(tile.columns, lanes_)});
  }

  kernels::Gemm gemm_;
  CompiledFormula formula_;
  PatchGatherer patches_;
  int64_t lanes_;
  int64_t groups_;
  /// Of one group.
  int64_t columns_;
  int64_t padded_columns_;
  /// In 32-bit words.
  int64_t depth_;
  int64_t chunk_;
  int64_t most_rows_;
  AlignedBuffer weights_;
  std::vector<float> multipliers_;
  std::vector<float> biases_;
};

}  // namespace

std::unique_ptr<Operation> prepare_conv(const Preparation& preparation) {
  return std::make_unique<Conv>(preparation, Filter(preparation));
}

}  // namespace intaglio::runtime
