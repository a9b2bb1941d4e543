#include "tasks/canvas.h"

#include <stb/stb_easy_font.h>
#include <stb/stb_image_write.h>

#include <algorithm>
#include <cmath>

#include "support/convert.h"
#include "support/fail.h"

namespace intaglio::tasks {

Canvas::Canvas(Photograph photograph)
    : picture_(std::move(photograph)),
      pen_(std::max(std::round(static_cast<float>(std::max(picture_.width, picture_.height)) / 400), 1.0F)) {}

void Canvas::tint(int64_t pixel, Colour colour) {
  for (size_t channel = 0; channel < 3; ++channel) {
    uint8_t& level = picture_.rgb[3 * pixel + channel];
    level = (level + colour[channel]) / 2;
  }
}

void Canvas::fill(float left, float top, float right, float bottom, Colour colour) {
  const auto within = [](float place, int64_t side) {
    return std::clamp<int64_t>(convert_element<int64_t>(std::floor(place + 0.5F)), 0, side);
  };
  for (int64_t y = within(top, picture_.height); y < within(bottom, picture_.height); ++y) {
    for (int64_t x = within(left, picture_.width); x < within(right, picture_.width); ++x)
      std::ranges::copy(colour, &picture_.rgb[3 * (y * picture_.width + x)]);
  }
}

void Canvas::dot(float x, float y, float radius, Colour colour) {
  for (int row = 0; static_cast<float>(row) < 2 * radius; ++row) {
    const float down = static_cast<float>(row) + 0.5F - radius;
    const float half = std::sqrt(std::max(radius * radius - down * down, 0.25F));
    fill(x - half, y + down - 0.5F, x + half, y + down + 0.5F, colour);
  }
}

void Canvas::line(float x0, float y0, float x1, float y1, Colour colour) {
  const int64_t steps =
      std::min(convert_element<int64_t>(std::hypot(x1 - x0, y1 - y0)), 2 * kLongestSide) + 1;
  for (int64_t step = 0; step <= steps; ++step) {
    const float share = static_cast<float>(step) / static_cast<float>(steps);
    dot(std::lerp(x0, x1, share), std::lerp(y0, y1, share), pen_ / 2, colour);
  }
}

void Canvas::label(float left, float bottom, std::string words, Colour ground) {
  // The font's strokes are rectangles, each given as four corners.
  struct Corner {
    float x, y, z;
    uint32_t colour;
  };
  constexpr size_t kMostStrokesInLetter = 16;
  constexpr float kHeight = 12;
  std::vector<std::array<Corner, 4>> strokes(kMostStrokesInLetter * words.size());
  strokes.resize(stb_easy_font_print(2, 2, words.data(), nullptr, strokes.data(),
                                     static_cast<int>(strokes.size() * sizeof strokes[0])));
  const float length = pen_ * static_cast<float>(stb_easy_font_width(words.data()) + 3);
  left = std::max(std::min(left, static_cast<float>(picture_.width) - length), 0.0F);
  const float top = std::max(bottom - pen_ * kHeight, 0.0F);
  fill(left, top, left + length, top + pen_ * kHeight, ground);
  for (const auto& [first, second, opposite, last] : strokes)
    fill(left + pen_ * first.x, top + pen_ * first.y, left + pen_ * opposite.x, top + pen_ * opposite.y, {});
}

std::vector<std::byte> Canvas::jpeg() const {
  constexpr int kQuality = 88;
  std::vector<std::byte> file;
  const auto append = [](void* target, void* data, int size) {
    std::copy_n(static_cast<const std::byte*>(data), size,
                std::back_inserter(*static_cast<std::vector<std::byte>*>(target)));
  };
  ensure(stbi_write_jpg_to_func(append, &file, static_cast<int>(picture_.width),
                                static_cast<int>(picture_.height), 3, picture_.rgb.data(), kQuality) != 0,
         "cannot encode a picture");
  return file;
}

}  // namespace intaglio::tasks
