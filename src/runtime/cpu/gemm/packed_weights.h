// A convolution's weights, laid out for this CPU's matrix product and for where the taps of a patch lie.
#pragma once

#include "runtime/cpu/epilogue/epilogue.h"
#include "runtime/cpu/gemm/conv_weights.h"
#include "runtime/cpu/window/staging.h"

namespace intaglio::runtime {

/// As in `kernels::GemmArgs`. The product may read up to a share of words past a patch's last element.
struct Patches {
  const std::byte* data;
  int64_t stride_bytes = 0;
  const int32_t* origins = nullptr;

  [[nodiscard]] Patches from_row(int64_t row) const {
    return {data + row * stride_bytes, stride_bytes, origins == nullptr ? nullptr : origins + row};
  }
};

/// One group's channels, in the type that the matrix product takes.
StagedPixel pixel_for_product(const Preparation& preparation, const Filter& filter);

class PackedFilter {
 public:
  /// `taps` are in bytes from the start of a patch.
  PackedFilter(const Preparation& preparation, const Filter& filter, std::span<const int32_t> taps,
               const CompiledFormula& formula);

  /// In one row of the product.
  [[nodiscard]] int64_t pixels() const { return pixels_; }
  [[nodiscard]] int64_t groups() const { return groups_; }
  /// Of one group.
  [[nodiscard]] int64_t column_tiles() const { return ceil_div(columns_, kTileColumns); }
  /// The most that a tile should have. Threads share smaller ones more evenly.
  [[nodiscard]] int64_t tile_rows(int64_t rows, int threads) const;

  /// Computes and stores one tile of the output.
  void multiply(const Patches& patches, int64_t first_row, int64_t rows, int64_t group, int64_t column_tile,
                const BoundFormula& formula, std::byte* scratch) const;

  /// Empty if the weights were reshaped.
  [[nodiscard]] Unpacker unpacker() const;

 private:
  /// The elements of a patch that one stretch holds.
  struct Span {
    int64_t first;
    int64_t count;
  };

  /// Of a tile that goes to the formula through memory.
  [[nodiscard]] int64_t rows_in_memory() const { return columns_ > 32 ? 48 : 96; }
  void find_stretches(const Filter& filter, std::span<const int32_t> taps);
  /// Calls `visit` with the packed weights and with `stored`, each as a pointer to its own type.
  template <class Byte, class Visit>
  void with_types(Byte* stored, Visit visit) const;
  template <class Packed, class Stored, class Visit>
  void for_each_panel(Packed* packed, Stored* stored, Visit visit) const;
  template <class Packed, class Stored>
  void pack_shares(Packed* packed, const Stored* stored) const;

  const kernels::Kernels& kernels_;
  kernels::Gemm gemm_;
  DType stored_type_;
  int64_t stored_depth_;
  int64_t share_;
  int64_t groups_;
  int64_t columns_;
  int64_t padded_columns_;
  int64_t pixels_;
  bool is_dense_;
  bool can_unpack_;
  bool can_chain_;
  std::vector<kernels::Stretch> stretches_;
  std::vector<Span> spans_;
  /// In 32-bit words.
  int64_t depth_ = 0;
  AlignedBuffer weights_;
  std::vector<float> multipliers_;
  std::vector<float> biases_;
};

}  // namespace intaglio::runtime
