// What depthwise convolutions and pools share: stage 16 channels of a region, slide over it, finish.
#pragma once

#include "runtime/formula.h"
#include "runtime/staging.h"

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

  Sliding(const Preparation& preparation, const Window& window, kernels::CopyKernel stage,
          kernels::WindowKernel kernel, const Constants& constants);

  void run(const Invocation& call) const override;
  [[nodiscard]] int64_t scratch_bytes() const override {
    return formula_.scratch_bytes() + std::max(alone_.bytes(), shared_.bytes());
  }

 private:
  void slide(const BoundFormula& formula, const Staging& staging, const Region& region,
             const Channels& channels, std::byte* scratch) const;

  Window window_;
  CompiledFormula formula_;
  Staging alone_;
  /// With at least two regions, where it can be. Threads that split channels would write the same cache
  /// lines.
  Staging shared_;
  kernels::WindowKernel kernel_;
  std::vector<int32_t> padding_;
  AlignedBuffer weights_;
  std::vector<float> multipliers_;
  std::vector<float> biases_;
};

}  // namespace intaglio::runtime
