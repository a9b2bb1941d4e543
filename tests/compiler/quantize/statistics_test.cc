// What calibration keeps, and the ranges that each method makes of it.
#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "compiler/quantize/ranges/clipping.h"

namespace intaglio::quantize {
namespace {

Tensor tensor_of(const std::vector<float>& values) { return {{std::ssize(values)}, values}; }

ValueStatistics seen(const std::vector<Tensor>& samples) {
  ValueStatistics statistics;
  for (const Tensor& sample : samples) statistics.observe(sample);
  return statistics;
}

TEST(Statistics, AreTheSameWithChannelsFirstOrLast) {
  constexpr int64_t kChannels = 35;
  constexpr int64_t kPixels = 2000;
  std::mt19937 random(1);
  ValueStatistics first{.axis = 0};
  ValueStatistics last{.axis = 1};
  for (const float size : {1.0F, 1e-3F, 50.0F}) {
    Tensor planes(DType::f32, {kChannels, kPixels});
    Tensor rows(DType::f32, {kPixels, kChannels});
    for (int64_t i = 0; i < rows.size(); ++i) {
      const std::array rare = {0.0F, -0.0F, 1e-42F, -1e-9F, NAN, -INFINITY};
      const size_t pick = random() % 300;
      rows.values<float>()[i] =
          pick < rare.size() ? rare[pick] : size * std::normal_distribution<float>()(random);
      planes.values<float>()[i % kChannels * kPixels + i / kChannels] = rows.values<float>()[i];
    }
    first.observe(planes);
    last.observe(rows);
  }
  EXPECT_EQ(first.non_finite, last.non_finite);
  for (int64_t channel = 0; channel < kChannels; ++channel) {
    EXPECT_EQ(first.channels[channel].sides, last.channels[channel].sides);
    EXPECT_EQ(first.channels[channel].peaks, last.channels[channel].peaks);
  }
}

/// Where the rule ends the range of a value with one channel.
double end_of_range(const ValueStatistics& statistics, RangeRule rule) {
  const double magnitude = statistics.range().magnitude();
  PooledChannels pooled;
  pooled.add(statistics.channels.at(0), magnitude, INT8_MAX, 1);
  return pooled.choose(rule).limit * magnitude;
}

/// A million values of a unit exponential distribution, of which a share exp(-x) lies beyond x.
Tensor exponential() {
  std::vector<float> values(1'000'000);
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<float>(-std::log((i + 0.5) / values.size()));
  return tensor_of(values);
}

TEST(Statistics, LeaveOutAndCountWhatIsNotFinite) {
  const ValueStatistics statistics = seen({tensor_of({1, INFINITY, NAN, -INFINITY, 26, -2, 0})});
  EXPECT_EQ(statistics.non_finite, 3);
  EXPECT_EQ(statistics.range(), (Range{-2, 26}));
  EXPECT_EQ(statistics.channels[0].nonzeros(), 3);
  EXPECT_EQ(statistics.channels[0].zeros(), 1);
}

TEST(Statistics, KeepChannelsApart) {
  ValueStatistics statistics{.axis = 1};
  statistics.observe(Tensor({2, 2, 2}, std::vector<float>{1, 2, -30, -40, 3, -1, -10, -20}));
  EXPECT_EQ(statistics.channels[0].range(), (Range{-1, 3}));
  EXPECT_EQ(statistics.channels[1].range(), (Range{-40, 0}));
}

TEST(Statistics, DoNotDependOnTheOrderOfSamplesOfVeryDifferentSizes) {
  std::mt19937 random(1);
  std::vector<Tensor> samples;
  for (const float size : {1e-9F, 1e-3F, 1.0F, 40.0F, 1e4F}) {
    std::vector<float> values(500);
    std::ranges::generate(values, [&] { return size * std::normal_distribution<float>()(random); });
    samples.push_back(tensor_of(values));
  }
  const ChannelStatistics rising = seen(samples).channels[0];
  std::ranges::reverse(samples);
  const ChannelStatistics falling = seen(samples).channels[0];
  EXPECT_EQ(rising.sides, falling.sides);
  EXPECT_EQ(rising.peaks, falling.peaks);
}

TEST(Statistics, CountsDoNotStallWhereAFloatWould) {
  // 2^25 ones and 2^20 large values, which are 3% of all. Counts that stalled at 2^24 would make them 6%.
  std::vector<Tensor> samples(32, tensor_of(std::vector<float>(1 << 20, 1)));
  samples.push_back(tensor_of(std::vector<float>(1 << 20, 64)));
  for (int order = 0; order < 2; ++order) {
    const ValueStatistics statistics = seen(samples);
    EXPECT_EQ(statistics.channels[0].nonzeros(), 33 << 20);
    EXPECT_NEAR(end_of_range(statistics, {RangeMethod::percentile, 96}), 1, 0.15);
    EXPECT_EQ(end_of_range(statistics, {RangeMethod::percentile, 98}), 64);
    std::ranges::reverse(samples);
  }
}

TEST(Statistics, TheOvershootIsTheMeanExcessOfTheLargestSamples) {
  const ValueStatistics statistics = seen({tensor_of({10, -1}), tensor_of({4, -1}), tensor_of({6, -1})});
  EXPECT_EQ(overshoot_of({statistics.channels.data()}, 3), (Range{0, 4}));
}

TEST(Ranges, MinMaxClipsNothing) {
  const ValueStatistics statistics = seen({exponential()});
  EXPECT_EQ(end_of_range(statistics, {RangeMethod::min_max}), statistics.range().high);
}

TEST(Ranges, APercentileLeavesItsShareOutside) {
  const ValueStatistics statistics = seen({exponential()});
  for (const double outside : {0.1, 0.01, 1e-4}) {
    EXPECT_NEAR(end_of_range(statistics, {RangeMethod::percentile, 100 * (1 - outside)}) / -std::log(outside),
                1, 0.06);
  }
}

TEST(Ranges, LeastErrorFindsTheOptimumOfAnExponential) {
  // The error (x / 127)^2 / 12 + 2 exp(-x) is least at x = 9.9.
  EXPECT_NEAR(end_of_range(seen({exponential()}), {RangeMethod::least_error}), 9.9, 0.7);
}

TEST(Ranges, KlIgnoresAnOutlierAndKeepsTheBulk) {
  const double end = end_of_range(seen({exponential(), tensor_of({100})}), {RangeMethod::kl});
  EXPECT_GT(end, 6);
  EXPECT_LT(end, 40);
}

TEST(Ranges, NoMethodClipsAUniformDistribution) {
  std::vector<float> values(100'000);
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i + 1) / 25'000;
  const ValueStatistics statistics = seen({tensor_of(values)});
  for (const RangeMethod method : {RangeMethod::automatic, RangeMethod::kl, RangeMethod::least_error})
    EXPECT_EQ(end_of_range(statistics, {method}), 4);
}

}  // namespace
}  // namespace intaglio::quantize
