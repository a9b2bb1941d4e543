#include "samples/sample_set.h"

#include <cmath>

#include "helpers/errors.h"
#include "one_sample.h"
#include "support/convert.h"

namespace intaglio {
namespace {

SampleSet set_of(const OneSample::Content& content, DType dtype, Shape shape, const std::string& key = "x") {
  return {std::make_unique<OneSample>(OneSample({{key, content}})),
          {{"x", dtype, std::move(shape)}},
          {.mean = {1}}};
}

template <class T>
Tensor converted(const std::vector<T>& values, DType dtype) {
  const Shape shape = {std::ssize(values)};
  return set_of(Tensor(shape, values), dtype, shape).read(0).at("x");
}

auto reading(const Shape& found, const Shape& expected) {
  return [=] { return set_of(Tensor(DType::f32, found), DType::f32, expected).read(0); };
}

TEST(SampleSet, PreprocessesPhotographs) {
  const Photograph pixel{1, 1, {2, 3, 4}};
  EXPECT_EQ(set_of(pixel, DType::f32, {1, 3, 1, 1}).read(0).at("x"),
            Tensor({1, 3, 1, 1}, std::vector<float>{1, 2, 3}));
  EXPECT_THAT([&] { set_of(pixel, DType::f32, {1, 10}).check(0); },
              FailsWith("'a.npy'", "'x'", "1x10", "arrays"));
}

TEST(SampleSet, AddsOnlyALeadingAxisOfOne) {
  EXPECT_EQ(reading({3, 4}, {1, 3, 4})().at("x").shape(), (Shape{1, 3, 4}));
  EXPECT_EQ(reading({}, {1})().at("x").shape(), (Shape{1}));
  EXPECT_THAT(reading({4, 4}, {6, 4, 4}), FailsWith("input 'x' in 'a.npy'", "shape 4x4", "expects 6x4x4"));
}

TEST(SampleSet, ExplainsAWrongShape) {
  const Shape image = {1, 3, 8, 9};
  EXPECT_THAT(reading({1, 8, 9, 3}, image), FailsWith("1x8x9x3", "1x3x8x9", "moveaxis(array, -1, -3)"));
  EXPECT_THAT(reading({3, 8, 9}, {1, 8, 9, 3}), FailsWith("moveaxis(array, -3, -1)"));
  EXPECT_THAT(reading({5, 3, 8, 9}, image), FailsWith("stack of 5 samples"));
  EXPECT_THAT(reading({5, 1, 3, 8, 9}, image), FailsWith("stack of 5 samples"));
  EXPECT_THAT(reading({1, 1, 3, 8, 9}, image), FailsWith("array[0]"));
  EXPECT_THAT(reading({216}, image), FailsWith("reshape(1, 3, 8, 9)"));
  EXPECT_THAT(reading({3, 8, 10}, image), FailsWith("Resize or pad"));
}

TEST(SampleSet, ConvertsFloatsUnlessTheyOverflow) {
  const Tensor expected({2}, std::vector<float>{0.5, -INFINITY});
  EXPECT_EQ(converted<double>({0.5, -INFINITY}, DType::f32), expected);
  EXPECT_EQ(set_of(convert(expected, DType::f16), DType::f32, {2}).read(0).at("x"), expected);
  EXPECT_THAT([] { converted<double>({0, -1e300}, DType::f32); },
              FailsWith("'a.npy'", "float32", "-1e+300 at [1]"));
  EXPECT_THAT([] { converted<float>({70000}, DType::f16); }, FailsWith("float16", "70000"));
}

TEST(SampleSet, ConvertsIntegersThatFit) {
  EXPECT_EQ(converted<int32_t>({-1, 7}, DType::i64), Tensor({2}, std::vector<int64_t>{-1, 7}));
  EXPECT_EQ(converted<uint64_t>({255}, DType::u8), Tensor({1}, std::vector<uint8_t>{255}));
  EXPECT_THAT([] { converted<int64_t>({0, 256, -1}, DType::u8); }, FailsWith("2 values", "256 at [1]"));
  EXPECT_THAT([] { converted<int8_t>({-1}, DType::u64); }, FailsWith("-1 at [0]"));
  EXPECT_THAT([] { converted<uint64_t>({UINT64_MAX}, DType::i64); }, FailsWith("18446744073709551615"));
}

TEST(SampleSet, NeverMixesIntegersAndFloats) {
  EXPECT_THAT([] { converted<uint8_t>({1}, DType::f32); },
              FailsWith("'x'", "'a.npy'", "uint8", "float32", "normalised"));
  EXPECT_THAT([] { converted<float>({1}, DType::i64); }, FailsWith("astype('int64')"));
  EXPECT_THAT([] { converted<int64_t>({1}, DType::boolean); }, FailsWith("astype('bool')"));
}

TEST(SampleSet, ListsTheInputsWhenANameIsWrong) {
  EXPECT_THAT([] { set_of(Tensor(), DType::f32, {0}, "y").check(0); },
              FailsWith("'a.npy' lacks 'x' and has the unknown 'y'", "only input is 'x'"));
}

TEST(SampleSet, OnlyTheCheckRefusesNaN) {
  const SampleSet set =
      set_of(Tensor({2, 2}, std::vector<float>{INFINITY, 0, NAN, NAN}), DType::f32, {1, 2, 2});
  EXPECT_TRUE(std::isnan(to_vector<float>(set.read(0).at("x"))[2]));
  EXPECT_THAT([&] { set.check(0); }, FailsWith("input 'x' in 'a.npy'", "2 NaNs", "[1, 0]"));
  EXPECT_NO_THROW(set_of(Tensor({1}, std::vector<float>{-INFINITY}), DType::f32, {1}).check(0));
}

}  // namespace
}  // namespace intaglio
