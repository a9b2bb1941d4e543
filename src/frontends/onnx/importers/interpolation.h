// Resize along one axis: where each output lies in the input, and which inputs it takes with what weights.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::onnx {

/// The strings are the values of Resize's attributes, or the rounding "ceil_if_shrinking" of opset 10.
struct Interpolation {
  std::string_view mode;
  std::string_view coordinates;
  std::string_view rounding;
  double cubic_coefficient = -0.75;
  bool excludes_outside = false;
  bool antialias = false;
};

struct ResizedAxis {
  int64_t axis;
  int64_t input;
  int64_t output;
  float scale;
  /// The region of interest, as fractions of the input.
  float start = 0;
  float end = 1;
  /// The model means output / input, which `scale` only approximates.
  bool has_exact_ratio = false;
  /// The output's dimension, if the axis changes and it or the input is bounded. The sizes above are then
  /// capacities.
  std::optional<Dim> varying_output;
};

/// Where entry `output` lies along the input axis. It is computed in float32, to match ONNX Runtime.
float source_position(const Interpolation& interpolation, const ResizedAxis& axis, int64_t output);

Node* interpolate(Node* x, const Interpolation& interpolation, const ResizedAxis& axis);

/// An axis whose input or output is bounded.
struct VaryingAxis {
  int64_t axis;
  Dim input;
  Dim output;
  /// Empty where the model gives sizes, and so means output / input.
  std::optional<float> scale;
};

Node* interpolate(Node* x, const Interpolation& interpolation, const VaryingAxis& axis);

}  // namespace intaglio::onnx
