#pragma once

#include <array>
#include <string_view>

#include "samples/codecs/photograph.h"

namespace intaglio::tasks {

using Colour = std::array<uint8_t, 3>;

/// A photograph to draw on. Whatever lies outside it is left out.
class Canvas {
 public:
  explicit Canvas(Photograph photograph);

  [[nodiscard]] int64_t width() const { return picture_.width; }
  /// The width of a line, which grows with the photograph.
  [[nodiscard]] float pen() const { return pen_; }

  void tint(int64_t pixel, Colour colour);
  void fill(float left, float top, float right, float bottom, Colour colour);
  void dot(float x, float y, float radius, Colour colour);
  void line(float x0, float y0, float x1, float y1, Colour colour);
  /// Writes ASCII on a coloured ground, above the point if there is room.
  void label(float left, float bottom, std::string words, Colour ground);

  [[nodiscard]] std::vector<std::byte> jpeg() const;

 private:
  Photograph picture_;
  float pen_;
};

}  // namespace intaglio::tasks
