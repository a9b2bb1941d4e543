// What depthwise convolutions and pools share: stage a padded strip of 16 channels, slide over it, finish.
#pragma once

#include "runtime/formula.h"
#include "runtime/window.h"

namespace intaglio::runtime {

class Sliding final : public Operation {
 public:
  /// Each array is padded to whole blocks of `kernels::kColumnBlock` channels. Pools have only `padding`.
  struct Constants {
    /// As staged: the bits of floats, or codes.
    std::vector<int32_t> padding;
    /// [block][tap][channel].
    std::vector<int32_t> weights;
    std::vector<float> multipliers;
    std::vector<float> biases;
  };

  Sliding(const Preparation& preparation, const Window& window, kernels::WindowKernel kernel,
          const Constants& constants);

  void run(const Invocation& call) const override;
  [[nodiscard]] int64_t scratch_bytes() const override;

 private:
  /// Some lines of one output plane.
  struct Strip {
    int64_t plane;
    int64_t first_line;
    int64_t lines;
    int64_t first_channel;
    int64_t channels;
  };

  void stage(const Operand& input, const Strip& strip, int32_t* staged) const;
  void slide(const BoundFormula& formula, const Strip& strip, const int32_t* staged,
             std::byte* scratch) const;

  Window window_;
  CompiledFormula formula_;
  kernels::BlockKernel stage_;
  kernels::CopyKernel copy_;
  kernels::WindowKernel kernel_;
  std::vector<int32_t> padding_;
  AlignedBuffer weights_;
  std::vector<float> multipliers_;
  std::vector<float> biases_;
  int64_t strip_lines_;
  int64_t staged_width_;
  int64_t staged_height_;
  std::vector<int32_t> origins_;
  std::vector<int32_t> taps_;
};

}  // namespace intaglio::runtime
