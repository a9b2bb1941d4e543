// Two methods that choose ranges by the error that they cause in the outputs. Neither needs labels.
#pragma once

#include "compiler/evaluate/judge.h"

namespace intaglio::quantize {

/// What both methods work from.
struct RangeProblem {
  const Graph& graph;
  const Plan& plan;
  /// Only the learnable ranges of this precision's groups change.
  Precision precision;
  bool symmetric;
  /// Has the samples to learn from, which must not be the held-out ones.
  const Judge& judge;
  /// Whether gradient descent moves the biases too.
  bool moves_biases = false;

  [[nodiscard]] const Coding& coding() const { return plan.codings.at(precision); }
  /// By the number of the scale.
  [[nodiscard]] std::vector<Range> ranges() const {
    std::vector<Range> all(coding().params.size());
    std::ranges::transform(coding().params, all.begin(), &QuantParams::range);
    return all;
  }
};

/// Tries several limits for each tensor, and takes the one with the least effect on the outputs. That takes
/// one backward pass on each of a few samples, for all tensors and limits at once.
std::vector<Range> search_ranges(const RangeProblem& problem);

struct Descended {
  std::vector<Range> ranges;
  /// They take the place of the coding's own. There are none unless the problem `moves_biases`.
  BiasShifts bias_shifts;
};

/// Learns both ends of each range by gradient descent on the fake-quantized model's error, as in LSQ. Each of
/// the `steps` takes one sample.
Descended descend(const RangeProblem& problem, size_t steps);

}  // namespace intaglio::quantize
