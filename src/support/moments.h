#pragma once

#include <algorithm>
#include <cmath>

namespace intaglio {

/// Welford's running mean and sum of squared differences from it.
struct RunningMoments {
  double count = 0;
  double mean = 0;
  double squares = 0;

  void add(double value) {
    const double difference = value - mean;
    mean += difference / ++count;
    squares += difference * (value - mean);
  }

  [[nodiscard]] double deviation() const { return std::sqrt(squares / std::max(count, 1.0)); }
};

}  // namespace intaglio
