#include <cmath>
#include <numbers>

#include "compiler/quantize/learn/deviations.h"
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

/// The most that one step changes a bias, as a share of its channel's deviation.
constexpr double kBiasRate = 0.001;

/// A learned number, with the state of its Adam optimizer.
struct Parameter {
  double value = 0;
  double momentum = 0;
  double power = 0;

  void descend(double slope, double pull, double rate) {
    slope += pull * std::clamp(10 * value, -1.0, 1.0);
    momentum = std::lerp(momentum, slope, 0.1);
    power = std::lerp(power, slope * slope, 0.01);
    if (power > 0) value -= rate * momentum / std::sqrt(power);
  }
};

/// A range's end is learned as the logarithm of a factor on it.
float scaled_end(float end, const Parameter& logarithm) {
  return end * elementary::pow(2, static_cast<float>(logarithm.value * std::numbers::log2e));
}

/// One bias's shift. It moves in units of its channel's deviation, so one rate suits all.
struct Shift {
  double unit;
  Parameter change;

  [[nodiscard]] float value() const { return static_cast<float>(unit * change.value); }
};

std::map<size_t, std::vector<Shift>> first_shifts(const RangeProblem& problem) {
  std::set<size_t> layers;
  for (const size_t id : problem.plan.structure.kernels) {
    if (problem.moves_biases &&
        problem.plan.precision_of_layer(*problem.graph.nodes()[id]) == problem.precision)
      layers.insert(id);
  }
  std::map<size_t, std::vector<Shift>> shifts;
  for (const auto& [id, deviations] : measure_deviations(problem.graph, layers, problem.judge)) {
    for (const double deviation : deviations) shifts[id].push_back({deviation});
  }
  return shifts;
}

BiasShifts values_of(const std::map<size_t, std::vector<Shift>>& shifts) {
  BiasShifts values;
  for (const auto& [id, own] : shifts)
    std::ranges::transform(own, std::back_inserter(values[id]), &Shift::value);
  return values;
}

}  // namespace

Descended descend(const RangeProblem& problem, size_t steps) {
  const std::vector<QuantParams>& first = problem.coding().params;
  std::vector<Range> ranges = problem.ranges();
  std::vector<std::array<Parameter, 2>> factors(ranges.size());
  std::map<size_t, std::vector<Shift>> shifts = first_shifts(problem);
  RangeGradientProbe probe(problem);
  double usual_error = 0;
  size_t done = 0;
  problem.judge.repeat_samples("learning the ranges", steps, [&](const PassItem& item, TensorMap& sample) {
    // The rate rises while Adam's averages fill, and then falls to zero.
    const auto step = static_cast<double>(++done);
    const double pace = std::min(step / 60, 1.0) * (1 - step / static_cast<double>(steps + 1));
    const RangeGradient gradient = probe.run(item, sample, ranges, values_of(shifts));
    if (!std::isnormal(gradient.error)) return;
    if (usual_error == 0) usual_error = gradient.error;
    const double weight = 1 / std::max(usual_error, gradient.error / kHeaviestSample);
    usual_error *= std::lerp(1.0, gradient.error * weight, std::max(1 / step, 0.03));
    const double pull = 2 * kPull / static_cast<double>(gradient.slopes.size());
    for (const auto& [number, slopes] : gradient.slopes) {
      if (!first[number].is_learnable || !std::isfinite(slopes[0] + slopes[1])) continue;
      auto& [low, high] = factors[number];
      low.descend(slopes[0] * weight, pull, kLearningRate * pace);
      high.descend(slopes[1] * weight, pull, kLearningRate * pace);
      ranges[number] = {scaled_end(first[number].range.low, low), scaled_end(first[number].range.high, high)};
    }
    for (const auto& [id, slopes] : gradient.bias_slopes) {
      for (size_t output = 0; output < slopes.size(); ++output) {
        Shift& shift = shifts.at(id)[output];
        if (std::isfinite(slopes[output]))
          shift.change.descend(slopes[output] * shift.unit * weight, 0, kBiasRate * pace);
      }
    }
  });
  BiasShifts totals = values_of(shifts);
  for (const auto& [id, earlier] : problem.coding().bias_shifts) {
    if (totals.contains(id)) std::ranges::transform(totals[id], earlier, totals[id].begin(), std::plus());
  }
  return {std::move(ranges), std::move(totals)};
}

}  // namespace intaglio::quantize
