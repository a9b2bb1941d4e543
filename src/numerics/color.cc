#include "numerics/color.h"

namespace intaglio {
namespace {

constexpr float kRed = 0.299F;
constexpr float kGreen = 0.587F;
constexpr float kBlue = 0.114F;
/// The factors that take B - Y to U, and R - Y to V.
constexpr float kU = 0.5F / (1 - kBlue);
constexpr float kV = 0.5F / (1 - kRed);

constexpr std::array<float, 3> kVideoShares = {219.0F / 255, 224.0F / 255, 224.0F / 255};
constexpr std::array<float, 3> kVideoOrigin = {16, 128, 128};
constexpr std::array<float, 3> kFullOrigin = {0, 128, 128};

}  // namespace

ColorMap rgb_to_yuv(bool is_video_range) {
  ColorMap map{.matrix = {{{kRed, kGreen, kBlue},
                           {-kRed * kU, -kGreen * kU, 0.5F},
                           {0.5F, -kGreen * kV, -kBlue * kV}}},
               .after = is_video_range ? kVideoOrigin : kFullOrigin};
  for (size_t i = 0; is_video_range && i < 3; ++i) {
    for (float& entry : map.matrix[i]) entry *= kVideoShares[i];
  }
  return map;
}

ColorMap yuv_to_rgb(bool is_video_range) {
  ColorMap map{.matrix = {{{1, 0, 1 / kV}, {1, -kBlue / kGreen / kU, -kRed / kGreen / kV}, {1, 1 / kU, 0}}},
               .before = is_video_range ? kVideoOrigin : kFullOrigin};
  for (size_t j = 0; is_video_range && j < 3; ++j) {
    for (std::array<float, 3>& row : map.matrix) row[j] /= kVideoShares[j];
  }
  return map;
}

ColorMap video_to_full_range() {
  ColorMap map{.before = kVideoOrigin, .after = kFullOrigin};
  for (size_t i = 0; i < 3; ++i) map.matrix[i][i] = 1 / kVideoShares[i];
  return map;
}

ColorMap full_to_video_range() {
  ColorMap map{.before = kFullOrigin, .after = kVideoOrigin};
  for (size_t i = 0; i < 3; ++i) map.matrix[i][i] = kVideoShares[i];
  return map;
}

}  // namespace intaglio
