#include "compiler/quantize/calibration/photograph_evidence.h"

#include "numerics/image_layout.h"
#include "support/convert.h"
#include "support/moments.h"

namespace intaglio {
namespace {

constexpr size_t kLevels = 256;

}  // namespace

void PhotographEvidence::add(const Tensor& images) {
  constexpr int64_t kRows = 16;
  const ImageLayout layout = *ImageLayout::of(images.shape());
  const std::vector<float> values = to_vector<float>(images);
  has_colours_ = layout.channels == 3;
  RunningMoments own;
  RunningMoments to_next_pixel;
  RunningMoments to_next_channel;
  for (int64_t y = 0; y < layout.height; y += layout.height / kRows + 1) {
    for (int64_t pixel = y * layout.width; pixel + 1 < (y + 1) * layout.width; ++pixel) {
      const float value = values[layout.place(0, 0, pixel)];
      own.add(value);
      to_next_pixel.add(double{value} - values[layout.place(0, 0, pixel + 1)]);
      if (has_colours_) to_next_channel.add(double{value} - values[layout.place(0, 1, pixel)]);
      if (!has_colours_ && levels_.size() <= kLevels) levels_.insert(value);
    }
  }
  spread_ += own.squares;
  between_pixels_ += to_next_pixel.squares;
  between_channels_ += to_next_channel.squares;
}

bool PhotographEvidence::is_convincing() const {
  // Unrelated values differ by twice their spread. A mask has far fewer levels than a grey photograph.
  return between_pixels_ < spread_ &&
         (has_colours_ ? between_channels_ < spread_
                       : levels_.size() > kLevels / 8 && levels_.size() <= kLevels);
}

Preprocessing spanning(const InputRanges& ranges) {
  Preprocessing preprocessing{{}, {}};
  for (const Interval channel : ranges.channels) {
    preprocessing.std.push_back(UINT8_MAX / std::max(channel.width(), 1e-30F));
    preprocessing.mean.push_back(-channel.low * preprocessing.std.back());
  }
  return preprocessing;
}

}  // namespace intaglio
