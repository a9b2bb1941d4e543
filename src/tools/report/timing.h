// How long a model takes on this CPU, for `bench` and for the report.
#pragma once

#include "intaglio/runtime.hpp"

namespace intaglio::report {

struct TimingOptions {
  int threads = 0;
  /// After one run to warm up, it runs for about this long, and at least `fewest_runs` times.
  double seconds = 1;
  size_t fewest_runs = 5;
  /// Whether to time each step too, which slows a run a little.
  bool steps = false;
};

struct Timing {
  double median_seconds;
  double best_seconds;
  size_t runs;
  int threads;
  /// The median of each step, if they were timed.
  std::vector<double> step_seconds;
};

/// Noise for floats. Anything else is zero, which is a valid index.
TensorMap made_up_inputs(const Model& model);

Timing time_model(const Model& model, const TensorMap& inputs, const TimingOptions& options);

}  // namespace intaglio::report
