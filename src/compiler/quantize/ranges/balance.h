// A dense layer folds its input's scales into its weights. So a fine scale for a quiet channel is paid for by
// coarse weights for that channel, and the best scales lie between equal ones and each channel's own.
#pragma once

#include "compiler/quantize/ranges/statistics.h"
#include "numerics/quantized_type.h"

namespace intaglio::quantize {

/// Models a kernel's error, relative to each output's spread, as a function of its input's scales.
class WeightProfile {
 public:
  /// `scale_variances` has an entry for every scale of the structure.
  WeightProfile(const Node& kernel, const Structure& structure, std::span<const double> scale_variances);

  /// The numbers of the input's scales, each once. The lists below are in this order.
  [[nodiscard]] const std::vector<int>& scales() const { return scales_; }
  /// For each scale, the factor by which the kernel amplifies a squared error in its channels.
  [[nodiscard]] const std::vector<double>& gains() const { return gains_; }

  /// The scales, none finer than those given, with the least joint error of activations and weights.
  [[nodiscard]] std::vector<double> balanced(const std::vector<double>& scales,
                                             const QuantizedType& weights) const;

 private:
  [[nodiscard]] double error(const std::vector<double>& scales, const QuantizedType& weights) const;

  struct Output {
    double weight = 0;
    /// For each input channel of the output's group, the largest magnitude among the taps.
    std::vector<float> peaks;
    int64_t first_channel = 0;
  };

  std::vector<int> scales_;
  std::vector<double> gains_;
  /// For each scale, the inputs' variance, summed over the weights of one output.
  std::vector<double> variances_;
  /// For each input channel, its place in `scales_`.
  std::vector<size_t> places_;
  std::vector<Output> outputs_;
};

}  // namespace intaglio::quantize
