// How long a model takes on this CPU, for `bench` and for the report.
#pragma once

#include "intaglio/runtime.hpp"

namespace intaglio::report {

struct TimingOptions {
  int threads = 0;
  /// After one warm-up run, the model runs for about this long, and at least `fewest_runs` times.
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
  /// The median time of each step, if the steps were timed.
  std::vector<double> step_seconds;
};

/// Fills float32 inputs with noise, and others with zeros, which are valid indices.
TensorMap made_up_inputs(const Model& model);

Timing time_model(const Model& model, const TensorMap& inputs, const TimingOptions& options);

}  // namespace intaglio::report
