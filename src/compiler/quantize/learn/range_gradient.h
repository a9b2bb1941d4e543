#pragma once

#include "compiler/quantize/learn/range_methods.h"
#include "compiler/quantize/learn/simulation.h"
#include "compiler/quantize/search/projection.h"

namespace intaglio::quantize {

/// A number for the low end of a range, and one for the high end.
using Ends = std::array<double, 2>;

struct RangeGradient {
  /// The noise in the judged values, as a share of their usual energy.
  double error = 0;
  /// By the number of a scale: the error's derivative by the logarithm of each end.
  std::map<int, Ends> slopes;
  /// By the id of a kernel: the error's derivative by each bias.
  std::map<size_t, std::vector<double>> bias_slopes;
};

/// The fake-quantized model with its backward pass. The levels and shifts are inputs, so it is built only
/// once.
class RangeGradientProbe {
 public:
  explicit RangeGradientProbe(const RangeProblem& problem);

  RangeGradient run(const PassItem& item, TensorMap& sample, std::span<const Range> ranges,
                    const BiasShifts& shifts = {});

 private:
  Node* shifted_kernel(const Node& kernel, Node* input);
  Model build();
  /// Adds outputs for the site's slopes, and returns the gradient before the rounding.
  Node* differentiate(size_t index, Node* gradient);

  const RangeProblem& problem_;
  /// For each site.
  std::vector<Levels> levels_;
  /// The id of each kernel whose biases move, and the input that shifts them.
  std::vector<std::pair<size_t, Node*>> shifts_;
  Simulation simulation_;
  /// The shape of each judged value.
  std::vector<Shape> capacities_;
  SignInputs signs_;
  Session session_;
};

}  // namespace intaglio::quantize
