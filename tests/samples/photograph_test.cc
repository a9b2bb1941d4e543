#include "samples/codecs/photograph.h"

#include <png.h>

#include <array>
#include <numeric>

#include "encoders.h"
#include "helpers/errors.h"
#include "samples/codecs/orientation.h"
#include "samples/codecs/signature.h"
#include "support/characters.h"

namespace intaglio {
namespace {

using testing::ElementsAre;
using Values = std::vector<uint8_t>;

Photograph decode(const Bytes& file) { return decode_photograph(file, "'a.jpg'"); }

/// A 16 by 16 image of one colour.
Values filled_with(const Values& pixel) {
  Values values;
  for (int i = 0; i < 16 * 16; ++i) values.insert(values.end(), pixel.begin(), pixel.end());
  return values;
}

Values ramp(size_t count) {
  Values values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

MATCHER(IsWithinTwo, "") { return std::abs(std::get<0>(arg) - std::get<1>(arg)) <= 2; }

TEST(Jpeg, DecodesEachColourSpace) {
  const auto is_orange = testing::Pointwise(IsWithinTwo(), filled_with({200, 100, 40}));
  EXPECT_THAT(decode(jpeg_of({.values = filled_with({200, 100, 40})})).rgb, is_orange);
  EXPECT_THAT(decode(jpeg_of({.values = filled_with({250, 125, 50, 204})})).rgb, is_orange);
  EXPECT_THAT(decode(jpeg_of({.values = filled_with({250, 125, 50, 204}), .ycck = true})).rgb, is_orange);
  EXPECT_EQ(decode(jpeg_of({.values = filled_with({77})})).rgb, filled_with({77, 77, 77}));
}

TEST(Jpeg, ProgressiveGivesTheSamePixels) {
  EXPECT_EQ(decode(jpeg_of({.values = ramp(768), .progressive = true})),
            decode(jpeg_of({.values = ramp(768)})));
}

TEST(Jpeg, FindsExifBehindXmp) {
  const std::string exif = std::string(kExifIdentifier) + exif_of(6, true);
  JpegRecipe recipe{.width = 32, .height = 8, .values = ramp(256)};
  const Photograph stored = decode(jpeg_of(recipe));
  recipe.app1_segments = {"http://ns.adobe.com/xap/1.0/", exif};
  const Photograph upright = decode(jpeg_of(recipe));
  EXPECT_EQ(upright.width, 8);
  EXPECT_EQ(upright, turn_upright(stored, 6));
}

TEST(Jpeg, AcceptsBytesAfterTheEnd) {
  Bytes file = jpeg_of({.values = ramp(256)});
  const Photograph expected = decode(file);
  file.resize(file.size() + 100, std::byte{7});  // phones append a short video
  EXPECT_EQ(decode(file), expected);
}

TEST(Png, DecodesEachColourTypeAndDepth) {
  const auto pixels = [](int color_type, int depth, Values row) {
    return decode(png_of({.width = 2, .color_type = color_type, .depth = depth, .rows = std::move(row)})).rgb;
  };
  EXPECT_THAT(pixels(PNG_COLOR_TYPE_RGB, 8, {1, 2, 3, 4, 5, 6}), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(pixels(PNG_COLOR_TYPE_RGBA, 8, {1, 2, 3, 0, 4, 5, 6, 128}), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(pixels(PNG_COLOR_TYPE_GRAY_ALPHA, 8, {9, 0, 8, 255}), ElementsAre(9, 9, 9, 8, 8, 8));
  EXPECT_THAT(pixels(PNG_COLOR_TYPE_GRAY, 16, {9, 255, 200, 0}), ElementsAre(9, 9, 9, 200, 200, 200));
  EXPECT_THAT(pixels(PNG_COLOR_TYPE_GRAY, 1, {0b1000'0000}), ElementsAre(255, 255, 255, 0, 0, 0));
}

TEST(Png, DecodesATransparentPalette) {
  const Bytes file = png_of({.width = 2,
                             .color_type = PNG_COLOR_TYPE_PALETTE,
                             .depth = 4,
                             .rows = {0x10},
                             .palette = {1, 2, 3, 4, 5, 6},
                             .palette_alpha = {0, 128}});
  EXPECT_THAT(decode(file).rgb, ElementsAre(4, 5, 6, 1, 2, 3));
}

TEST(Png, DecodesInterlaced) {
  EXPECT_EQ(decode(png_of({.width = 9, .height = 9, .rows = ramp(243), .interlaced = true})),
            (Photograph{9, 9, ramp(243)}));
}

TEST(Photograph, HonoursEachOrientation) {
  // Stored as the rows 1 2 3 and 4 5 6. Orientations 0 and 9 mean nothing.
  const std::array<Values, 10> expected = {{{1, 2, 3, 4, 5, 6},
                                            {1, 2, 3, 4, 5, 6},
                                            {3, 2, 1, 6, 5, 4},
                                            {6, 5, 4, 3, 2, 1},
                                            {4, 5, 6, 1, 2, 3},
                                            {1, 4, 2, 5, 3, 6},
                                            {4, 1, 5, 2, 6, 3},
                                            {6, 3, 5, 2, 4, 1},
                                            {3, 6, 2, 5, 1, 4},
                                            {1, 2, 3, 4, 5, 6}}};
  for (int orientation = 0; orientation < std::ssize(expected); ++orientation) {
    for (const bool exif_last : {false, true}) {
      const Photograph upright = decode(png_of({.width = 3,
                                                .height = 2,
                                                .color_type = PNG_COLOR_TYPE_GRAY,
                                                .rows = {1, 2, 3, 4, 5, 6},
                                                .exif = exif_of(orientation),
                                                .exif_last = exif_last}));
      Values reds;
      for (size_t i = 0; i < upright.rgb.size(); i += 3) reds.push_back(upright.rgb[i]);
      EXPECT_EQ(reds, expected[orientation]) << "orientation " << orientation;
      EXPECT_EQ(upright.width, orientation >= 5 && orientation <= 8 ? 2 : 3);
    }
  }
}

TEST(Photograph, EveryTruncationIsAnErrorAndNothingIsPrinted) {
  testing::internal::CaptureStderr();
  for (const Bytes& file :
       {jpeg_of({.values = ramp(768)}), jpeg_of({.values = ramp(768), .progressive = true}),
        png_of({.width = 16, .height = 16, .rows = ramp(768)})}) {
    for (auto end = file.begin(); end != file.end(); ++end) {
      EXPECT_THAT([&] { decode({file.begin(), end}); }, FailsWith("'a.jpg'")) << end - file.begin();
    }
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(Png, AnyChangedByteIsAnError) {
  const Bytes file = png_of({.width = 4, .height = 4, .rows = ramp(48), .exif = exif_of(3)});
  for (size_t i = 0; i < file.size(); ++i) {
    Bytes damaged = file;
    damaged[i] ^= std::byte{1};
    EXPECT_THAT([&] { decode(damaged); }, FailsWith("'a.jpg'")) << "byte " << i;
  }
}

TEST(Photograph, StatesItsLimits) {
  Bytes jpeg = jpeg_of({.values = ramp(256)});
  const size_t frame_header = as_characters(jpeg).find("\xff\xc0");
  jpeg[frame_header + 5] = jpeg[frame_header + 7] = std::byte{0x80};
  EXPECT_THAT([&] { decode(jpeg); }, FailsWith("'a.jpg'", "32784 by 32784", "268435456"));
  EXPECT_THAT([&] { decode(png_of({.width = 70000, .rows = ramp(210000)})); }, FailsWith("65535 a side"));
}

TEST(Photograph, NamesAFormatThatItCannotRead) {
  EXPECT_THAT([&] { decode(bytes_of("1234ftypheic")); }, FailsWith("'a.jpg'", "HEIC", "Convert"));
}

}  // namespace
}  // namespace intaglio
