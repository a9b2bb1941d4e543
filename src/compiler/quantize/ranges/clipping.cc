#include "compiler/quantize/ranges/clipping.h"

#include <cmath>
#include <numeric>

#include "numerics/elementary.h"

namespace intaglio::quantize {
namespace {

/// The limit with the least `cost`, of those from 1 down to `lowest`. A tie goes to the wider.
template <class Cost>
double best_limit(const Distribution& distribution, double lowest, size_t stride, Cost cost) {
  std::pair<double, double> best = {cost(1.0), 1};
  for (size_t bin = distribution.bins() - 1; bin >= stride && Distribution::upper_edge(bin) > lowest;) {
    const double limit = Distribution::upper_edge(bin -= stride);
    if (const double found = cost(limit); found < best.first) best = {found, limit};
  }
  return best.second;
}

/// The Kullback-Leibler divergence of what the codes can express from the clipped values.
double divergence(const Distribution& distribution, double limit) {
  constexpr size_t kLevels = 128;
  constexpr size_t kPerLevel = 8;
  const double total = distribution.total();
  std::vector<double> masses = distribution.resampled(limit, kLevels * kPerLevel);
  const double kept = std::accumulate(masses.begin(), masses.end(), 0.0);
  double sum = 0;
  for (size_t level = 0; level < kLevels; ++level) {
    const std::span stretch = std::span(masses).subspan(level * kPerLevel, kPerLevel);
    const double mean = std::accumulate(stretch.begin(), stretch.end(), 0.0) / kPerLevel;
    const double coded = std::max(mean / std::max(kept, 1.0), 1e-12);
    if (level + 1 == kLevels) stretch.back() += total - kept;
    for (const double mass : stretch) {
      if (const double real = mass / total; real > 1e-20)
        sum += real * elementary::log(static_cast<float>(real / coded));
    }
  }
  return sum;
}

}  // namespace

void PooledChannels::add(const ChannelStatistics& channel, double magnitude, double codes,
                         double importance) {
  if (magnitude == 0) return;
  zeros_ += channel.zeros();
  channel.for_each_bin([&](double low, double high, double count, int /*sign*/) {
    const double cost = count * importance * magnitude * magnitude;
    counts_.add(low / magnitude, high / magnitude, count);
    costs_.add(low / magnitude, high / magnitude, cost);
    cost_times_codes_ += cost * codes;
  });
}

double PooledChannels::limit_clipping(double beyond) const {
  for (size_t bin = counts_.bins() - 1; bin > 0; --bin) {
    beyond -= counts_.mass(bin);
    if (beyond < 0) return Distribution::upper_edge(bin);
  }
  return 1;  // The limit is at zero, which would leave no range at all.
}

double PooledChannels::error(double limit, double clipping_weight) const {
  const double scale = limit * costs_.total() / cost_times_codes_;
  double sum = 0;
  for (size_t bin = 0; bin < costs_.bins(); ++bin) {
    const double middle = (Distribution::lower_edge(bin) + Distribution::upper_edge(bin)) / 2;
    // A value far below the scale becomes zero, and is its own error.
    const double rounding = std::min(scale * scale / 12, middle * middle);
    const double excess = std::max(middle - limit, 0.0);
    sum += costs_.mass(bin) * (rounding + clipping_weight * excess * excess);
  }
  return sum;
}

Clipping PooledChannels::choose(const RangeRule& rule) const {
  using enum RangeMethod;
  if (rule.method == min_max || !(cost_times_codes_ > 0)) return {};
  if (rule.method == percentile)
    return {limit_clipping((counts_.total() + zeros_) * (1 - rule.percentile / 100)), rule};
  // Below this limit, a few heavy bins always look like a perfect fit.
  constexpr double kLowestForKl = 1.0 / 16;
  if (rule.method == kl)
    return {best_limit(counts_, kLowestForKl, 2, [&](double limit) { return divergence(counts_, limit); }),
            rule};
  // However much one quiet channel weighs, the others keep nearly all their values.
  constexpr double kMostClipped = 0.05;
  if (rule.method == least_error)
    return {best_limit(costs_, limit_clipping(counts_.total() * kMostClipped), 1,
                       [&](double limit) { return error(limit, 1); }),
            rule};

  const std::array candidates = {Clipping{}, choose({percentile, 99.999}), choose({percentile, 99.99}),
                                 choose({kl}), choose({least_error})};
  return std::ranges::min(candidates, {},
                          [&](const Clipping& candidate) { return error(candidate.limit, kClippingWeight); });
}

}  // namespace intaglio::quantize
