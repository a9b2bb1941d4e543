// Depthwise convolutions and pools: stage some channels of a region as words, slide over them, finish.
#pragma once

#include "runtime/cpu/epilogue/epilogue.h"
#include "runtime/cpu/gemm/conv_weights.h"
#include "runtime/cpu/window/staging.h"

namespace intaglio::runtime {

class Sliding final : public Operation {
 public:
  /// `padding` is one pixel, in the input's type. A pool has no weights.
  Sliding(const Preparation& preparation, const Window& window, const kernels::Window& kernel,
          const std::byte* padding, const ConvWeights* weights);

  void run(const Invocation& call) const override;
  [[nodiscard]] int64_t scratch_bytes() const override {
    return epilogue_.scratch_bytes() + staging_.bytes();
  }

 private:
  /// The window over staged lines, each of which holds several of the input's.
  [[nodiscard]] Window over_words() const;
  [[nodiscard]] Staging plan_staging(const kernels::Kernels& kernels) const;
  /// The lines that all phases read.
  [[nodiscard]] int64_t reach() const { return window_.height.kernel + phases_ - 1; }
  /// For each word of a column of the window, the line of the window that it starts with.
  [[nodiscard]] Shape word_starts() const;
  void find_taps();
  /// For each of a channel's weights, in the file's order: how many elements after that channel's first it is
  /// packed.
  [[nodiscard]] Shape places_of_taps(int64_t phase) const;
  template <class Packed>
  void pack(const ConvWeights& weights);

  void stage(const Operand& input, const Region& region, int64_t channel, std::byte* staged) const;
  void slide(const BoundEpilogue& epilogue, const Region& region, int64_t channel, std::byte* scratch) const;
  void slide_through_memory(const BoundEpilogue& epilogue, kernels::WindowArgs args, Tile tile,
                            std::byte* scratch) const;

  kernels::Window kernel_;
  Window window_;
  CompiledEpilogue epilogue_;
  int64_t channels_;
  /// So many neighbouring pixels of few channels are one row for the kernel.
  int64_t together_;
  /// So many lines of the output read the same words, each with weights of its own.
  int64_t phases_;
  /// Staged lines start this many of the input's apart.
  int64_t spacing_;
  /// Of a staged pixel.
  int64_t words_;
  Staging staging_;
  /// The kernel's rows in a line of a region.
  int64_t line_rows_;
  std::vector<int32_t> origins_;
  std::vector<int32_t> taps_;
  std::vector<std::byte> padding_;
  AlignedBuffer padding_words_;
  /// [tile of columns][phase][tap][column].
  AlignedBuffer weights_;
  std::vector<float> multipliers_;
  std::vector<float> biases_;
};

}  // namespace intaglio::runtime
