#pragma once

#include "tasks/metrics/metric.h"

namespace intaglio::tasks {

/// All in points.
struct Score {
  const MetricKind* kind;
  double of_file;
  /// Empty if no float model ran. Against its own findings, it has 100.
  std::optional<double> of_float;
  /// Other samples of the same kind would give a loss within this of the measured one, 19 times in 20.
  double uncertainty = 0;
};

/// Scores a file, and perhaps the float model too, on the same samples.
class Comparison {
 public:
  explicit Comparison(const MetricKind& kind) : kind_(&kind), file_(kind.make()), float_(kind.make()) {}

  /// `of_float` is null for all samples or for none.
  void add(const Findings& truth, const Findings& of_file, const Findings* of_float);
  [[nodiscard]] Score score() const;

 private:
  const MetricKind* kind_;
  std::unique_ptr<Metric> file_;
  std::unique_ptr<Metric> float_;
  size_t samples_ = 0;
  bool has_float_ = false;
};

}  // namespace intaglio::tasks
