// Gathers the input that each output pixel of a convolution reads into one row, a tile at a time.
//
// A copy per tile costs a few percent of a 3x3 layer. In return the matrix product knows nothing of padding,
// strides or narrow channels, and AVX2 widens each byte once.
#pragma once

#include "runtime/walk.h"
#include "runtime/window.h"

namespace intaglio::runtime {

struct Patches {
  const std::byte* data;
  int64_t stride_bytes;
};

class PatchGatherer {
 public:
  /// `padding` has one element for each channel of the input, and must outlive this.
  PatchGatherer(const Preparation& preparation, const Window& window, int64_t group_channels,
                const std::byte* padding);

  /// Of one gathered row.
  [[nodiscard]] int64_t stride_bytes() const { return stride_bytes_; }

  /// The patches of `rows` output pixels, in `buffer` unless the input itself already has that form.
  /// `pixels` walks over all axes of the input but the last.
  Patches gather(const Operand& input, const Walk& pixels, int64_t group, int64_t first_row, int64_t rows,
                 std::byte* buffer) const;

 private:
  struct Line {
    /// Null where the whole line is padding.
    const std::byte* pixels;
    const std::byte* padding;
  };

  void gather_line(Line line, int64_t begin, int64_t end, std::byte* patches) const;
  void gather_taps(Line line, int64_t begin, int64_t end, std::byte* patches) const;

  Window window_;
  const std::byte* padding_;
  int64_t channels_;
  int64_t input_bytes_;
  int64_t patch_bytes_;
  int64_t stride_bytes_;
  kernels::CopyKernel copy_;
  /// How many of the units that `copy_` counts make one tap.
  int64_t tap_units_;
  /// For each tap along the width, the outputs [first, second) at which it lies inside the input.
  std::vector<std::pair<int64_t, int64_t>> inside_;
};

}  // namespace intaglio::runtime
