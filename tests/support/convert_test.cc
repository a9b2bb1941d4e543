#include "support/convert.h"

#include "helpers/errors.h"

namespace intaglio {
namespace {

using testing::ElementsAre;

TEST(Convert, FloatsSaturateAndNanBecomesZero) {
  const Tensor floats({5}, std::vector<float>{-1.9F, 1e20F, -INFINITY, NAN, 2.9F});
  EXPECT_THAT(to_vector<int32_t>(floats), ElementsAre(-1, INT32_MAX, INT32_MIN, 0, 2));
}

TEST(Convert, EveryHalfSurvivesARoundTrip) {
  for (uint32_t bits = 0; bits <= 0xffff; ++bits) {
    const float value = half_to_float(bits);
    ASSERT_EQ(float_to_half(value), std::isnan(value) ? 0x7e00 : bits);
  }
}

TEST(Convert, HalvesRoundTiesToEven) {
  EXPECT_EQ(half_to_float(0x3c00), 1.0F);
  EXPECT_EQ(half_to_float(0x0001), 0x1p-24F);
  EXPECT_EQ(half_to_float(float_to_half(2049)), 2048);
  EXPECT_EQ(half_to_float(float_to_half(2051)), 2052);
  EXPECT_EQ(half_to_float(float_to_half(65519)), 65504);
  EXPECT_EQ(half_to_float(float_to_half(65520)), INFINITY);
  EXPECT_EQ(bfloat_to_float(float_to_bfloat(257)), 256);
  EXPECT_EQ(bfloat_to_float(float_to_bfloat(259)), 260);
}

TEST(Tensor, RefusesImpossibleShapes) {
  EXPECT_THAT([] { Tensor(DType::f32, {2, -1}); }, FailsWith("2x-1", "negative"));
  EXPECT_THAT([] { Tensor(DType::f32, {1LL << 32, 0, 1LL << 32}); }, FailsWith("2^40"));
  EXPECT_THAT([] { Tensor({3}, std::vector<float>{1, 2}); }, FailsWith("12 bytes", "8 were given"));
}

}  // namespace
}  // namespace intaglio
