// A convolution's weights, laid out for this CPU's matrix product and for where the taps of a patch lie.
#pragma once

#include "runtime/cpu/epilogue/epilogue.h"
#include "runtime/cpu/gemm/conv_weights.h"
#include "runtime/cpu/window/staging.h"

namespace intaglio::runtime {

/// The patches of `kernels::GemmArgs`. The product may read up to `ConvWeights::share` words past a patch.
struct Patches {
  const std::byte* data;
  int64_t stride_bytes = 0;
  const int32_t* origins = nullptr;

  [[nodiscard]] Patches from_row(int64_t row) const {
    return {data + row * stride_bytes, stride_bytes, origins == nullptr ? nullptr : origins + row};
  }
};

/// Describes how one group's channels are staged, in the type that the matrix product takes.
StagedPixel pixel_for_product(const Preparation& preparation, const ConvWeights& weights);

class PackedWeights {
 public:
  /// `taps` are in bytes from the start of a patch.
  PackedWeights(const Preparation& preparation, const ConvWeights& weights, std::span<const int32_t> taps,
                const CompiledEpilogue& epilogue);

  /// The output pixels in one row of the product.
  [[nodiscard]] int64_t pixels() const { return pixels_; }
  [[nodiscard]] int64_t groups() const { return groups_; }
  /// The tiles across one group's output channels.
  [[nodiscard]] int64_t column_tiles() const { return ceil_div(columns_, kTileColumns); }
  /// The most rows that a tile should have. Several threads get smaller tiles, which divide more evenly.
  [[nodiscard]] int64_t tile_rows(int64_t rows, int threads) const;

  /// Computes and stores one tile of the output.
  void multiply(const Patches& patches, int64_t first_row, int64_t rows, int64_t group, int64_t column_tile,
                const BoundEpilogue& epilogue, std::byte* scratch) const;

  /// Empty if the weights were reshaped.
  [[nodiscard]] Unpacker unpacker() const;

 private:
  /// The elements of a patch that one stretch holds.
  struct Span {
    int64_t first;
    int64_t count;
  };

  /// The most rows of a tile that goes to the epilogue through memory.
  [[nodiscard]] int64_t rows_in_memory() const { return columns_ > 32 ? 48 : 96; }
  void find_stretches(const ConvWeights& weights, std::span<const int32_t> taps);
  /// Calls `visit(stored piece, packed address)` for each span of each panel. `visit` gives the packed size.
  template <class Visit>
  void for_each_piece(std::byte* stored, std::byte* packed, Visit visit) const;
  [[nodiscard]] int64_t word_bytes() const { return product_.tile_depth * size_of(product_.weights); }

  const kernels::Product& product_;
  DType stored_type_;
  int64_t stored_depth_;
  int64_t share_;
  int64_t groups_;
  int64_t columns_;
  int64_t padded_columns_;
  int64_t pixels_;
  bool is_dense_;
  bool can_unpack_;
  bool ends_in_registers_;
  std::vector<kernels::Stretch> stretches_;
  std::vector<Span> spans_;
  /// The length of one output's packed sum, in words.
  int64_t depth_ = 0;
  std::shared_ptr<const AlignedBuffer> weights_;
  std::vector<float> multipliers_;
  std::vector<float> biases_;
};

}  // namespace intaglio::runtime
