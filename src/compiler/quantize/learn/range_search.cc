#include <cmath>

#include "compiler/ops/ops.h"
#include "compiler/quantize/learn/range_methods.h"
#include "compiler/quantize/learn/simulation.h"
#include "compiler/quantize/search/projection.h"

namespace intaglio::quantize {
namespace {

constexpr size_t kSamples = 64;
/// As multiples of a range's magnitude. Calibration may have clipped too much, so one is wider.
constexpr std::array kLimits = {1.0F, 1.4F, 0.7F, 0.5F, 0.35F, 0.25F, 0.17F, 0.11F, 0.06F};
/// Each further limit must gain this share of the mean tensor's error, so headroom stays where it is cheap.
constexpr double kLeastGain = 0.05;

using Errors = std::array<double, kLimits.size()>;

std::string trial_key(size_t site, size_t limit) { return text(site, ' ', limit); }

Range limited(const QuantParams& params, float limit) {
  if (!params.is_learnable) return params.range;
  if (limit >= 1) return params.range.times(limit);
  const auto end = static_cast<float>(params.range.magnitude() * limit);
  return {std::max(params.range.low, -end), std::min(params.range.high, end)};
}

/// For each site, the outputs' error under each limit.
std::vector<Errors> measure_limits(const RangeProblem& problem, Simulation& simulation) {
  std::array<std::vector<Range>, kLimits.size()> trials;
  for (size_t limit = 0; limit < kLimits.size(); ++limit) {
    for (const QuantParams& params : problem.coding().params)
      trials[limit].push_back(limited(params, kLimits[limit]));
  }
  Graph& graph = simulation.rebuilt.graph;
  SignInputs signs;
  const std::vector seeds = signs.seed(simulation.rebuilt, problem.judge.criteria());
  autodiff::backpropagate(
      graph, seeds, simulation.markers(), signs.adder(), [&](size_t index, Node* gradient) {
        const RoundingSite& site = simulation.sites[index];
        for (size_t limit = 0; limit < kLimits.size(); ++limit) {
          const auto [lowest, highest, scale] =
              site.levels(trials[limit], problem.coding().types.activations, problem.symmetric);
          const Levels levels{graph.add_constant(lowest), graph.add_constant(highest),
                              graph.add_constant(scale)};
          add_projection(trial_key(index, limit), ops::sub(levels.round(site.marker), site.marker), gradient);
        }
        return gradient;
      });
  std::map<std::string, double> found = measure_projections(std::move(simulation.rebuilt), std::move(signs),
                                                            problem.judge, "trying ranges", kSamples);
  std::vector<Errors> errors(simulation.sites.size());
  for (size_t site = 0; site < errors.size(); ++site) {
    for (size_t limit = 0; limit < kLimits.size(); ++limit) {
      // Where a sigmoid saturates, its slope does not show what clipping would do.
      const bool is_unsafe = kLimits[limit] < 1 && simulation.sites[site].has_narrow_reader;
      errors[site][limit] = is_unsafe ? INFINITY : found[trial_key(site, limit)];
    }
  }
  return errors;
}

}  // namespace

std::vector<Range> search_ranges(const RangeProblem& problem) {
  Simulation simulation(problem.graph, problem.plan, problem.precision);
  const std::vector<Errors> errors = measure_limits(problem, simulation);

  // A scale that several tensors share answers for them all.
  std::map<int, Errors> by_scale;
  double mean_error = 0;
  for (size_t site = 0; site < errors.size(); ++site) {
    mean_error += std::ranges::min(errors[site]) / static_cast<double>(errors.size());
    const std::vector<int>& scales = simulation.sites[site].scales;
    for (const int number : std::set(scales.begin(), scales.end()))
      std::ranges::transform(by_scale[number], errors[site], by_scale[number].begin(), std::plus());
  }
  std::vector<Range> ranges = problem.ranges();
  for (auto& [number, costs] : by_scale) {
    for (size_t limit = 0; limit < costs.size(); ++limit)
      costs[limit] += kLeastGain * mean_error * static_cast<double>(limit);
    ranges[number] =
        limited(problem.coding().params[number], kLimits[std::ranges::min_element(costs) - costs.begin()]);
  }
  return ranges;
}

}  // namespace intaglio::quantize
