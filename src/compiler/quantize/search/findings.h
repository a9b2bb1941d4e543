// What the compiler found out and why it chose as it did: the facts of the report.
#pragma once

#include "compiler/quantize/ranges/statistics.h"
#include "intaglio/compiler.hpp"

namespace intaglio {

/// A convolution or a matrix product.
struct LayerFinding {
  std::string name;
  /// The nodes of the user's model whose work it does.
  std::vector<std::string> sources;
  Precision precision;
  std::string reason;
  int64_t multiply_adds = 0;
  /// How the weights were rounded, if it is an integer layer.
  std::optional<Rounding> rounding;
  /// The SQNR of its result, with the error of all the layers before it.
  std::optional<double> decibels;
  /// Its single-layer sensitivity: the outputs' SQNR if only this layer were rounded, as it now is. It is
  /// infinite for a float layer.
  std::optional<double> sensitivity;
  /// The same if it were int8.
  std::optional<double> int8_sensitivity;
};

/// A value that is rounded, or that could be.
struct TensorFinding {
  std::string name;
  std::vector<std::string> sources;
  Shape shape;
  Precision precision;
  std::string reason;
  /// Tensors of one group exchange codes, and so have one precision.
  int group = 0;
  /// What calibration saw in each channel.
  std::vector<quantize::Range> seen;
  /// What the codes cover: one range for each channel, or one for all. Empty in float.
  std::vector<quantize::Range> covered;
  RangeRule rule;
  /// Whether cross-layer equalization has rescaled the tensor, so that its units are not the model's.
  bool is_equalized = false;
  /// The counts of all channels' values, in equal bins over `extent`.
  std::vector<double> histogram;
  quantize::Range extent;
};

struct RescaleFinding {
  std::string tensor;
  std::string concatenation;
  std::string reason;
};

/// Compares a trained model's call input, or output, in float, in training's simulation and as deployed.
struct ComparisonFinding {
  std::string name;
  /// Both are SQNRs against the float model.
  double simulated_decibels;
  double deployed_decibels;
  /// These compare the simulation with the deployed model, where both were given the same codes before. They
  /// are absent for an output.
  std::optional<double> share_of_differing_codes;
  std::optional<double> largest_difference;
};

struct Findings {
  /// Each list is in the order of the network.
  std::vector<LayerFinding> layers;
  std::vector<TensorFinding> tensors;
  std::vector<RescaleFinding> rescales;
  std::vector<ComparisonFinding> comparison;
  /// Whether the last of the summary's details is the figure in other light.
  bool has_light_figure = false;

  /// Up to three layers, worst first. A layer with under a tenth of the worst one's error is left out.
  [[nodiscard]] std::vector<LayerFinding> most_sensitive_layers() const;
};

}  // namespace intaglio
