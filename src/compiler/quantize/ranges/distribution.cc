#include "compiler/quantize/ranges/distribution.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <numeric>

namespace intaglio::quantize {
namespace {

/// Sixteen bins to the octave, by the leading bits of a float, over sixteen octaves.
constexpr int kShift = 19;
constexpr int kBins = 256;
constexpr int kFirstNumber = (std::bit_cast<int32_t>(1.0F) >> kShift) - kBins;

size_t bin_of(double magnitude) {
  return std::clamp((std::bit_cast<int32_t>(static_cast<float>(magnitude)) >> kShift) - kFirstNumber, 0,
                    kBins - 1);
}

double overlap(double low, double high, double other_low, double other_high) {
  return std::max(std::min(high, other_high) - std::max(low, other_low), 0.0);
}

}  // namespace

Distribution::Distribution() : masses_(kBins) {}

double Distribution::upper_edge(size_t bin) {
  return std::bit_cast<float>((kFirstNumber + static_cast<int32_t>(bin) + 1) << kShift);
}

void Distribution::add(double low, double high, double mass) {
  high = std::min(high, 1.0);
  const size_t first = bin_of(low);
  const size_t last = bin_of(high);
  if (first == last) masses_[first] += mass;
  for (size_t bin = first; first != last && bin <= last; ++bin)
    masses_[bin] += mass * overlap(low, high, lower_edge(bin), upper_edge(bin)) / (high - low);
}

double Distribution::total() const { return std::accumulate(masses_.begin(), masses_.end(), 0.0); }

std::vector<double> Distribution::resampled(double limit, size_t count) const {
  std::vector<double> masses(count);
  const double stretch = limit / static_cast<double>(count);
  for (size_t bin = 0; bin < bins() && lower_edge(bin) < limit; ++bin) {
    const double low = lower_edge(bin);
    const double high = upper_edge(bin);
    for (auto i = static_cast<int64_t>(low / stretch); i < std::ssize(masses) && i * stretch < high; ++i)
      masses[i] += masses_[bin] * overlap(low, high, i * stretch, (i + 1) * stretch) / (high - low);
  }
  return masses;
}

}  // namespace intaglio::quantize
