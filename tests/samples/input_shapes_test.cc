#include "samples/input_shapes.h"

#include "helpers/errors.h"
#include "one_sample.h"

namespace intaglio {
namespace {

Shape settle(const std::optional<Shape>& declared, const std::map<std::string, Shape>& given,
             const std::optional<OneSample::Content>& content = std::nullopt) {
  const std::vector<DeclaredInput> inputs = {{"x", DType::f32, declared}};
  const OneSample sample({{"x", content.value_or(Tensor())}});
  return settle_input_shapes(inputs, given, content ? &sample : nullptr).at(0).shape;
}

Tensor array(Shape shape) { return {DType::f32, std::move(shape)}; }

const Photograph kPhotograph{1, 1, {0, 0, 0}};

TEST(InputShapes, GivenShapesComeFirstAndMayRepeatStaticOnes) {
  EXPECT_EQ(settle(Shape{1, 3}, {}), (Shape{1, 3}));
  EXPECT_EQ(settle(Shape{1, 3}, {{"x", {1, 3}}}), (Shape{1, 3}));
  EXPECT_EQ(settle(Shape{-1, 3}, {{"x", {2, 3}}}, array({5, 3})), (Shape{2, 3}));
  EXPECT_EQ(settle(std::nullopt, {{"x", {4}}}), (Shape{4}));
}

TEST(InputShapes, RefusesGivenShapesThatDoNotFit) {
  const Shape declared = {-1, 3};
  EXPECT_THAT([&] { settle(declared, {{"y", {1, 3}}}); }, FailsWith("'y'", "only input is 'x'"));
  EXPECT_THAT([&] { settle(declared, {{"x", {3}}}); }, FailsWith("?x3", "rank 2", "--input-shape x=1x3"));
  EXPECT_THAT([&] { settle(declared, {{"x", {1, 4}}}); }, FailsWith("1x4", "?x3", "static"));
  EXPECT_THAT([&] { settle(declared, {{"x", {-1, 3}}}); }, FailsWith("-1x3", "at least 1"));
  EXPECT_THAT([&] { settle(declared, {{"x", {int64_t{1} << 50, 3}}}); }, FailsWith("'x'", "2^40"));
}

TEST(InputShapes, AnArraySettlesTheRest) {
  const Shape declared = {-1, 3, -1, -1};
  EXPECT_EQ(settle(declared, {}, array({2, 3, 4, 5})), (Shape{2, 3, 4, 5}));
  EXPECT_EQ(settle(declared, {}, array({3, 4, 5})), (Shape{1, 3, 4, 5}));
  EXPECT_EQ(settle(std::nullopt, {}, array({4, 5})), (Shape{4, 5}));
  EXPECT_THAT([&] { settle(declared, {}, array({4, 5, 3})); },
              FailsWith("'a.npy'", "4x5x3", "?x3x?x?", "NHWC"));
  EXPECT_THAT([&] { settle(declared, {}, array({0, 3, 4, 5})); }, FailsWith("empty", "--input-shape"));
}

TEST(InputShapes, APhotographSettlesOnlyBatchAndChannels) {
  EXPECT_EQ(settle(Shape{-1, -1, 8, 9}, {}, kPhotograph), (Shape{1, 3, 8, 9}));
  EXPECT_EQ(settle(Shape{-1, 8, 9, -1}, {}, kPhotograph), (Shape{1, 8, 9, 3}));
  EXPECT_THAT([] { settle(Shape{1, 3, 8, -1}, {}, kPhotograph); }, FailsWith("1x3x8x?", "photographs"));
  EXPECT_THAT([] { settle(Shape{-1, -1, 8, 3}, {}, kPhotograph); }, FailsWith("?x?x8x3", "x=1x320x8x3"));
}

TEST(InputShapes, OneErrorCoversEveryOpenInput) {
  const std::vector<DeclaredInput> inputs = {{"image", DType::f32, Shape{-1, 3, -1, -1}},
                                             {"size", DType::i64, Shape{2}},
                                             {"extra", DType::f32, std::nullopt}};
  EXPECT_THAT([&] { settle_input_shapes(inputs, {}, nullptr); },
              FailsWith("?x3x?x?", "'extra' has no declared shape",
                        "--input-shape image=1x3x320x320 --input-shape extra="));
}

}  // namespace
}  // namespace intaglio
