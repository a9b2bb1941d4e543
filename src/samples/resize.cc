#include "samples/resize.h"

#include "numerics/antialiasing.h"

namespace intaglio {
namespace {

template <class Value>
void draw_cropped(const Photograph& photograph, std::vector<Value> Photograph::* pixels, Photograph& canvas) {
  AntialiasedCrop crop({photograph.width, photograph.height}, {canvas.width, canvas.height});
  crop.plan({photograph.width, photograph.height}, {canvas.width, canvas.height});
  for (int64_t y = 0; y < canvas.height; ++y) {
    for (int64_t i = 0; i < canvas.width * 3; ++i) {
      const Value* channel = &(photograph.*pixels)[i % 3];
      (canvas.*pixels).push_back(crop.level_at(i / 3, y, [&](int64_t column, int64_t row) {
        return channel[(row * photograph.width + column) * 3];
      }));
    }
  }
}

template <class Value>
void draw(const Photograph& photograph, std::vector<Value> Photograph::* pixels, ResizeMode mode,
          Photograph& canvas) {
  if (mode == ResizeMode::crop) return draw_cropped(photograph, pixels, canvas);
  const FramePlace place =
      place_frame({photograph.width, photograph.height}, {canvas.width, canvas.height}, mode);
  std::vector<Neighbours> columns(place.size.width);
  for (int64_t x = 0; x < place.size.width; ++x)
    columns[x] = Neighbours::of(x, photograph.width, place.size.width);
  (canvas.*pixels).assign(canvas.width * canvas.height * 3, kLetterboxGrey);
  for (int64_t y = 0; y < place.size.height; ++y) {
    const Neighbours row = Neighbours::of(y, photograph.height, place.size.height);
    const Value* upper = &(photograph.*pixels)[row.first * photograph.width * 3];
    const Value* lower = &(photograph.*pixels)[row.second * photograph.width * 3];
    Value* target = &(canvas.*pixels)[((place.top + y) * canvas.width + place.left) * 3];
    for (const Neighbours column : columns) {
      for (int64_t c = 0; c < 3; ++c) {
        const int64_t left = column.first * 3 + c;
        const int64_t right = column.second * 3 + c;
        *target++ = row.level_between<Value>(column.blend(upper[left], upper[right]),
                                             column.blend(lower[left], lower[right]));
      }
    }
  }
}

}  // namespace

Photograph resize(const Photograph& photograph, int64_t width, int64_t height, ResizeMode mode) {
  Photograph canvas{width, height};
  draw(photograph, &Photograph::rgb, mode, canvas);
  if (!photograph.rgb16.empty()) draw(photograph, &Photograph::rgb16, mode, canvas);
  return canvas;
}

}  // namespace intaglio
