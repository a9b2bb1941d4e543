#include "samples/resize.h"

#include "numerics/framing.h"

namespace intaglio {
namespace {

template <class Value>
void draw(const Photograph& photograph, std::vector<Value> Photograph::* pixels, FramePlace place,
          Photograph& canvas) {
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
  const FramePlace place = place_frame({photograph.width, photograph.height}, {width, height}, mode);
  Photograph canvas{width, height};
  draw(photograph, &Photograph::rgb, place, canvas);
  if (!photograph.rgb16.empty()) draw(photograph, &Photograph::rgb16, place, canvas);
  return canvas;
}

}  // namespace intaglio
