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
};

/// Where entry `output` lies along the input axis. It is computed in float32, to match ONNX Runtime.
float source_position(const Interpolation& interpolation, const ResizedAxis& axis, int64_t output);

Node* interpolate(Node* x, const Interpolation& interpolation, const ResizedAxis& axis);

}  // namespace intaglio::onnx
