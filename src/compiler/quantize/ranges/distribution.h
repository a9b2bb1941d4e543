#pragma once

#include <cstddef>
#include <vector>

namespace intaglio::quantize {

/// How magnitudes from 0 to 1 are spread. It pools the channels of a tensor, each divided by its own largest
/// magnitude: one channel alone has too few large values to judge a tail by.
class Distribution {
 public:
  Distribution();

  /// Spreads `mass` evenly from `low` to `high`.
  void add(double low, double high, double mass);

  /// The bins grow with the magnitude. Their upper edges are the limits that ranges are chosen from.
  [[nodiscard]] size_t bins() const { return masses_.size(); }
  [[nodiscard]] static double upper_edge(size_t bin);
  [[nodiscard]] static double lower_edge(size_t bin) { return bin == 0 ? 0 : upper_edge(bin - 1); }
  [[nodiscard]] double mass(size_t bin) const { return masses_[bin]; }
  [[nodiscard]] double total() const;

  /// The masses of `count` equal stretches from 0 to `limit`.
  [[nodiscard]] std::vector<double> resampled(double limit, size_t count) const;

 private:
  std::vector<double> masses_;
};

}  // namespace intaglio::quantize
