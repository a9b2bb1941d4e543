// Depthwise convolutions and float pools. Some channels of a region are staged as 32-bit words, and the
// kernel slides over them. Integer words interleave several lines, so that one product takes several taps.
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
  /// How many input lines the phases read together.
  [[nodiscard]] int64_t reach() const { return window_.height.kernel + phases_ - 1; }
  /// For each word of a column of the window, the line of the window that it starts with.
  [[nodiscard]] Shape word_starts() const;
  void find_taps();
  /// For each of a channel's weights, in the file's order, its packed offset from the channel's first word.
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
  /// This many neighbouring pixels of few channels are one row for the kernel.
  int64_t together_;
  /// This many lines of the output, the *phases*, read the same words, each with weights of its own.
  int64_t phases_;
  /// Consecutive staged lines start this many input lines apart.
  int64_t spacing_;
  /// The words in a staged pixel.
  int64_t words_;
  Staging staging_;
  /// The kernel's rows in a line of a region.
  int64_t line_rows_;
  std::vector<int32_t> origins_;
  std::vector<int32_t> taps_;
  std::vector<std::byte> padding_;
  AlignedBuffer padding_words_;
  /// The packed weights, as [tile of columns][phase][tap][column].
  AlignedBuffer weights_;
  std::vector<float> multipliers_;
  std::vector<float> biases_;
};

}  // namespace intaglio::runtime
