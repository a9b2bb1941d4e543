#include "samples/preprocess.h"

#include <cmath>
#include <random>

#include "helpers/errors.h"
#include "samples/resize.h"
#include "support/convert.h"

namespace intaglio {
namespace {

using testing::ElementsAre;

std::vector<float> input_from(const Photograph& photograph, const Shape& shape,
                              const Preprocessing& preprocessing = {}, DType dtype = DType::f32) {
  const Tensor tensor = preprocess(photograph, {"x", dtype, shape}, preprocessing);
  EXPECT_EQ(tensor.shape(), shape);
  EXPECT_EQ(tensor.dtype(), dtype);
  return to_vector<float>(tensor);
}

const Photograph kTwoPixels{2, 1, {10, 20, 30, 40, 50, 60}};
const Photograph kSquare{2, 2, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}};

TEST(Preprocess, InfersTheLayout) {
  for (const DType dtype : {DType::f32, DType::u8, DType::f16, DType::i64}) {
    const auto is_planar = ElementsAre(1, 4, 7, 10, 2, 5, 8, 11, 3, 6, 9, 12);
    EXPECT_THAT(input_from(kSquare, {1, 3, 2, 2}, {}, dtype), is_planar);
    EXPECT_THAT(input_from(kSquare, {3, 2, 2}, {}, dtype), is_planar);
    EXPECT_THAT(input_from(kSquare, {1, 2, 2, 3}, {}, dtype), testing::ElementsAreArray(kSquare.rgb));
    EXPECT_THAT(input_from(kSquare, {2, 2, 3}, {}, dtype), testing::ElementsAreArray(kSquare.rgb));
  }
  for (const Shape& shape :
       {Shape{2, 3, 8, 8}, Shape{1, 4, 8, 8}, Shape{1, 100}, Shape{}, Shape{1, 3, 0, 8}}) {
    EXPECT_THAT([&] { input_from(kSquare, shape); }, FailsWith("'x'", "not one image", "arrays"));
  }
}

TEST(Preprocess, MeanAndDeviationFollowTheModelsOrder) {
  EXPECT_THAT(
      input_from(kTwoPixels, {1, 3, 1, 2}, {.mean = {30, 10, 0}, .std = {1, 2, 4}, .color = ColorOrder::bgr}),
      ElementsAre(0, 30, 5, 20, 2.5, 10));
}

TEST(Preprocess, GreyIsLumaInEitherColourOrder) {
  const Photograph primaries{4, 1, {255, 0, 0, 0, 255, 0, 0, 0, 255, 255, 255, 255}};
  EXPECT_THAT(input_from(primaries, {1, 1, 1, 4}), ElementsAre(76, 150, 29, 255));
  EXPECT_THAT(input_from(primaries, {1, 1, 4}, {.color = ColorOrder::bgr}), ElementsAre(76, 150, 29, 255));
  EXPECT_THAT([&] { input_from(primaries, {1, 1, 1, 4}, {.mean = {1, 2, 3}}); },
              FailsWith("--mean", "one channel"));
}

TEST(Preprocess, LetterboxPadsBeforeNormalising) {
  const Preprocessing preprocessing{.mean = {100}, .resize = ResizeMode::letterbox};
  EXPECT_THAT(input_from(kTwoPixels, {2, 2, 3}, preprocessing),
              ElementsAre(-90, -80, -70, -60, -50, -40, 14, 14, 14, 14, 14, 14));
}

TEST(Preprocess, RefusesValuesThatTheTypeCannotHold) {
  EXPECT_THAT(input_from(kTwoPixels, {3, 1, 2}, {.mean = {128}}, DType::i8),
              ElementsAre(-118, -88, -108, -78, -98, -68));
  EXPECT_THAT([&] { input_from(kTwoPixels, {3, 1, 2}, {.std = {255}}, DType::u8); },
              FailsWith("--std 255", "uint8"));
  EXPECT_THAT([&] { input_from(kTwoPixels, {3, 1, 2}, {.std = {1e-38F}}); }, FailsWith("inf"));
}

TEST(Preprocess, ChecksItsOptions) {
  EXPECT_THAT([] { check_preprocessing({.mean = {1, 2}}); }, FailsWith("--mean", "2 values"));
  EXPECT_THAT([] { check_preprocessing({.std = {}}); }, FailsWith("--std", "0 values"));
  EXPECT_THAT([] { check_preprocessing({.mean = {NAN}}); }, FailsWith("--mean", "finite"));
  EXPECT_THAT([] { check_preprocessing({.std = {1, 0, 1}}); }, FailsWith("--std", "zero"));
}

double bilinear(const Photograph& photograph, double x, double y, int64_t channel) {
  x = std::clamp<double>(x, 0, photograph.width - 1);
  y = std::clamp<double>(y, 0, photograph.height - 1);
  double sum = 0;
  for (int64_t i = 0; i < photograph.width * photograph.height; ++i) {
    const auto [row, column] = std::div(i, photograph.width);
    sum += photograph.rgb[i * 3 + channel] * std::max(1 - std::abs(x - column), 0.0) *
           std::max(1 - std::abs(y - row), 0.0);
  }
  return sum;
}

// As in OpenCV, each of two rows loses up to a quarter of a level before their sum is rounded.
TEST(Resize, IsBilinearAboutPixelCentres) {
  std::mt19937 random(1);
  Photograph noise{13, 7, std::vector<uint8_t>(13 * 7 * 3)};
  for (uint8_t& value : noise.rgb) value = random();
  for (const auto& [width, height] : {std::pair(1, 1), {5, 3}, {13, 7}, {29, 4}, {31, 23}}) {
    const Photograph resized = resize(noise, width, height, ResizeMode::stretch);
    for (int64_t i = 0; i < std::ssize(resized.rgb); ++i) {
      const auto [y, x] = std::div(i / 3, int64_t{width});
      ASSERT_NEAR(resized.rgb[i],
                  bilinear(noise, (x + 0.5) * 13 / width - 0.5, (y + 0.5) * 7 / height - 0.5, i % 3), 0.88);
    }
  }
}

TEST(Resize, GivesOpenCvsBytes) {
  Photograph noise{5, 4};
  for (int i = 0; i < 5 * 4 * 3; ++i) noise.rgb.push_back(i * i * 7 % 251);
  EXPECT_THAT(resize(noise, 3, 3, ResizeMode::stretch).rgb,
              testing::ElementsAreArray({26,  40, 68,  13,  97, 195, 30,  184, 116, 48, 91,  65,  56, 85,
                                         129, 64, 164, 193, 92, 94,  152, 118, 93,  82, 119, 163, 83}));
  EXPECT_THAT(resize(noise, 2, 7, ResizeMode::stretch).rgb,
              testing::ElementsAreArray({47, 86,  138, 50, 193, 100, 39, 63,  101, 43, 173, 131, 26, 26,  40,
                                         34, 139, 183, 50, 58,  49,  62, 144, 209, 76, 101, 73,  92, 150, 218,
                                         77, 150, 135, 96, 131, 140, 78, 181, 174, 99, 119, 91}));
}

TEST(Resize, LetterboxRoundsDownButKeepsOnePixel) {
  const auto black_pixels = [](int64_t width, int64_t height) {
    return std::ranges::count(
               resize({width, height, std::vector<uint8_t>(width * height * 3)}, 8, 8, ResizeMode::letterbox)
                   .rgb,
               0) /
           3;
  };
  EXPECT_EQ(black_pixels(16, 7), 8 * 3);
  EXPECT_EQ(black_pixels(1, 128), 1 * 8);
}

}  // namespace
}  // namespace intaglio
