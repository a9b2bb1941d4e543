#include <cmath>
#include <numbers>

#include "compiler/quantize/learn/range_gradient.h"
#include "numerics/elementary.h"

namespace intaglio::quantize {
namespace {

/// The most that one step changes the logarithm of a range's end.
constexpr double kLearningRate = 0.015;
/// A range is drawn back to where it began, unless moving it gains this share of the mean range's error. So
/// headroom for new scenes stays wherever it costs little.
constexpr double kPull = 0.5;
/// No sample counts for more than this many usual ones.
constexpr double kHeaviestSample = 3;

/// The logarithm of the factor on one end of a range, with the state of its Adam optimizer.
struct LogFactor {
  double value = 0;
  double momentum = 0;
  double power = 0;

  void descend(double slope, double pull, double rate) {
    slope += pull * std::clamp(10 * value, -1.0, 1.0);
    momentum = std::lerp(momentum, slope, 0.1);
    power = std::lerp(power, slope * slope, 0.01);
    if (power > 0) value -= rate * momentum / std::sqrt(power);
  }

  [[nodiscard]] float times(float end) const {
    return end * elementary::pow(2, static_cast<float>(value * std::numbers::log2e));
  }
};

}  // namespace

std::vector<Range> descend_ranges(const RangeProblem& problem, size_t steps) {
  const std::vector<QuantParams>& first = problem.coding().params;
  std::vector<Range> ranges = problem.ranges();
  std::vector<std::array<LogFactor, 2>> factors(ranges.size());
  RangeGradientProbe probe(problem);
  double usual_error = 0;
  size_t done = 0;
  problem.judge.repeat_samples("learning the ranges", steps, [&](const PassItem& item, TensorMap& sample) {
    // The rate rises while Adam's averages fill, and then falls to zero.
    const auto step = static_cast<double>(++done);
    const double rate =
        kLearningRate * std::min(step / 60, 1.0) * (1 - step / static_cast<double>(steps + 1));
    const RangeGradient gradient = probe.run(item, sample, ranges);
    if (!std::isnormal(gradient.error)) return;
    if (usual_error == 0) usual_error = gradient.error;
    const double weight = 1 / std::max(usual_error, gradient.error / kHeaviestSample);
    usual_error *= std::lerp(1.0, gradient.error * weight, std::max(1 / step, 0.03));
    const double pull = 2 * kPull / static_cast<double>(gradient.slopes.size());
    for (const auto& [number, slopes] : gradient.slopes) {
      if (!first[number].is_learnable || !std::isfinite(slopes[0] + slopes[1])) continue;
      auto& [low, high] = factors[number];
      low.descend(slopes[0] * weight, pull, rate);
      high.descend(slopes[1] * weight, pull, rate);
      ranges[number] = {low.times(first[number].range.low), high.times(first[number].range.high)};
    }
  });
  return ranges;
}

}  // namespace intaglio::quantize
