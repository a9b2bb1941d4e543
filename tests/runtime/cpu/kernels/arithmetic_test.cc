// What the kernels compute, against answers that come from elsewhere.
#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <numbers>

#include "helpers/instruction_set_test.h"
#include "support/dtype.h"
#include "support/shape.h"

namespace intaglio::kernels {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::IsNan;

std::vector<float> values_of(const Kernels& table, Function function, const std::vector<float>& arguments) {
  std::vector<float> results(arguments.size());
  table.apply[static_cast<size_t>(function)](
      {.inputs = {{arguments.data()}}, .output = results.data(), .rows = 1, .columns = std::ssize(results)});
  return results;
}

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double silu(double x) { return x * sigmoid(x); }

/// From `low` to `high`, the error is at most `bound` times the larger of `floor` and the true value's size.
struct ErrorBound {
  Function function;
  double (*truth)(double);
  float low;
  float high;
  double floor;
  double bound;
};

const ErrorBound kErrorBounds[] = {
    {Function::exp, [](double x) { return std::exp(x); }, -87.3F, 88.3F, 0, 1.7e-7},
    {Function::tanh, [](double x) { return std::tanh(x); }, -1e38F, 1e38F, 0x1p-126, 9.3e-7},
    {Function::erf, [](double x) { return std::erf(x); }, -1e38F, 1e38F, 0x1p-126, 1.8e-7},
    {Function::sigmoid, sigmoid, -10, 1e38F, 0, 4e-7},
    {Function::sigmoid, sigmoid, -87.3F, -10, 0, 1.4e-6},
    {Function::silu, silu, -10, 1e38F, 0x1p-126, 4e-7},
    {Function::silu, silu, -87.3F, -10, 0x1p-126, 1.4e-6},
    // The tail is fitted where it matters, so below zero only the absolute error is small.
    {Function::gelu, [](double x) { return x * std::erfc(-x / std::numbers::sqrt2) / 2; }, -1e38F, 1e38F, 1,
     1.1e-7},
    {Function::log, [](double x) { return std::log(x); }, 0x1p-149F, 1e38F, 0x1p-126, 6e-8},
    {Function::log1p, [](double x) { return std::log1p(x); }, -0.9999F, 1e38F, 0x1p-126, 6e-8},
    {Function::expm1, [](double x) { return std::expm1(x); }, -1e38F, 88, 0x1p-126, 6e-8},
    {Function::sin, [](double x) { return std::sin(x); }, -1e9F, 1e9F, 0x1p-126, 6e-8},
    {Function::cos, [](double x) { return std::cos(x); }, -1e9F, 1e9F, 0x1p-126, 6e-8},
    {Function::atan, [](double x) { return std::atan(x); }, -1e38F, 1e38F, 0x1p-126, 6e-8},
};

TEST(Formulas, StayWithinTheirErrorBounds) {
  for (const auto& [function, truth, low, high, floor, bound] : kErrorBounds) {
    std::vector<float> arguments;
    constexpr uint64_t kStep = 4099;  // a prime, so that the low bits vary too
    for (uint64_t bits = 0; bits <= UINT32_MAX; bits += kStep) {
      const auto x = std::bit_cast<float>(static_cast<uint32_t>(bits));
      if (x >= low && x <= high) arguments.push_back(x);
    }
    const std::vector<float> results = values_of(choose_kernels("scalar"), function, arguments);
    for (size_t i = 0; i < arguments.size(); ++i) {
      const double wanted = truth(arguments[i]);
      const double error = std::fabs(results[i] - wanted) / std::max(std::fabs(wanted), floor);
      ASSERT_LE(error, bound) << traits_of(function).name << " of " << arguments[i];
    }
  }
}

class Arithmetic : public InstructionSetTest {
 protected:
  template <class Code>
  static std::vector<int> quantize(const std::vector<float>& values, float inverse_scale, Code zero_point) {
    std::vector<Code> codes(values.size());
    table().quantize[storage_of(dtype_of<Code>())][static_cast<size_t>(Function::identity)](
        {.inputs = {{values.data()}, {&inverse_scale, 0, true}, {&zero_point, 0, true}},
         .output = codes.data(),
         .rows = 1,
         .columns = std::ssize(codes)});
    return {codes.begin(), codes.end()};
  }

  /// The same dot product in each column of one vector.
  template <class Packed, class Input>
  static std::vector<float> dot(Storage storage, const std::vector<Input>& patch,
                                std::vector<Packed> weights) {
    const int64_t lanes = table().lanes;
    const Product& product = choose_product(table(), kStorageTypes[storage], dtype_of<Packed>());
    const int64_t words = std::ssize(patch) / product.tile_depth;
    std::vector<Packed> panels(weights.size() * lanes);
    product.pack(
        table(), product,
        {reinterpret_cast<std::byte*>(weights.data()), dtype_of<Packed>(), std::ssize(weights), lanes, 0},
        reinterpret_cast<std::byte*>(panels.data()));
    const std::vector<float> ones(lanes, 1);
    const std::vector<float> zeros(lanes);
    std::vector<float> sums(lanes);
    const Stretch whole{.words = words};
    product.multiply({.patches = patch.data(),
                      .stretches = &whole,
                      .weights = panels.data(),
                      .depth = words,
                      .multipliers = ones.data(),
                      .biases = zeros.data(),
                      .output = sums.data(),
                      .rows = 1,
                      .columns = lanes});
    return sums;
  }
};
INSTANTIATE_FOR_INSTRUCTION_SETS(Arithmetic);

TEST_P(Arithmetic, FormulasReachTheirLimits) {
  const std::vector<float> ends = {-INFINITY, 0, INFINITY, NAN};
  EXPECT_THAT(values_of(table(), Function::exp, ends), ElementsAre(0, 1, INFINITY, IsNan()));
  EXPECT_THAT(values_of(table(), Function::tanh, ends), ElementsAre(-1, 0, 1, IsNan()));
  EXPECT_THAT(values_of(table(), Function::erf, ends), ElementsAre(-1, 0, 1, IsNan()));
  EXPECT_THAT(values_of(table(), Function::sigmoid, ends), ElementsAre(0, 0.5F, 1, IsNan()));
  EXPECT_THAT(values_of(table(), Function::gelu, ends), ElementsAre(0, 0, INFINITY, IsNan()));
  EXPECT_THAT(values_of(table(), Function::gelu, {-10, -1e4F, -3e38F}), Each(0));
  EXPECT_THAT(values_of(table(), Function::silu, {-100, -1e4F, -3e38F}), Each(0));
}

TEST_P(Arithmetic, InfinitiesSaturateAndNanGivesTheLowestCode) {
  const std::vector<float> values = {1, INFINITY, NAN, -INFINITY, 26, -NAN};
  EXPECT_THAT(quantize<uint8_t>(values, 10, 100), ElementsAre(110, 255, 0, 0, 255, 0));
  EXPECT_THAT(quantize<int16_t>(values, 10, -5), ElementsAre(5, 32767, -32768, -32768, 255, -32768));
}

TEST_P(Arithmetic, TiesGoToEvenBeforeTheZeroPointIsAdded) {
  EXPECT_THAT(quantize<uint8_t>({0.5F, 1.5F, 2.5F, -0.5F, -1.5F}, 1, 11), ElementsAre(11, 13, 13, 11, 9));
}

TEST_P(Arithmetic, SumsOfBytesNeverSaturate) {
  const std::vector<float> sums =
      choose_product(table(), DType::u8, DType::i8).activations == DType::u8
          ? dot(kUint8, std::vector<uint8_t>(64, 255), std::vector<int8_t>(64, 127))
          : dot(kUint8, std::vector<int16_t>(64, 255), std::vector<int16_t>(64, 127));
  EXPECT_THAT(sums, Each(2'072'640));
}

TEST_P(Arithmetic, MultiplyAddsRoundOnce) {
  // The square is 1 + 2^-11 + 2^-24, and rounding it by itself would drop the last term.
  constexpr float kFactor = 1 + 0x1p-12F;
  EXPECT_THAT((dot<float, float>(kFloat32, {1, kFactor}, {-1 - 0x1p-11F, kFactor})), Each(0x1p-24F));
}

// A forged file can ask for this. AddressSanitizer would report a memcpy.
TEST_P(Arithmetic, ACopyMayOverlapItsSource) {
  for (int64_t count = 1; count < 130; ++count) {
    std::vector<uint8_t> bytes(count + 1, 7);
    bytes.push_back(9);
    const std::vector<uint8_t> before = bytes;
    table().copy_bytes(bytes.data(), 0, bytes.data() + 1, 0, 1, count);
    EXPECT_EQ(bytes, before);
  }
}

}  // namespace
}  // namespace intaglio::kernels
