#include "frontends/onnx/importers/interpolation.h"

#include <cmath>
#include <numeric>

#include "compiler/ops/ops.h"
#include "support/convert.h"

namespace intaglio::onnx {
namespace {

int64_t clamped(double position, const ResizedAxis& axis) {
  return std::clamp<int64_t>(convert_element<int64_t>(position), 0, axis.input - 1);
}

double nearest(std::string_view rounding, float scale, double position) {
  if (rounding == "ceil_if_shrinking") rounding = scale < 1 ? "ceil" : "floor";
  if (rounding == "floor") return std::floor(position);
  if (rounding == "ceil") return std::ceil(position);
  return rounding == "round_prefer_floor" ? std::ceil(position - 0.5) : std::floor(position + 0.5);
}

/// At ties and whole positions the last bit decides which entry is nearest. Where the scale is a ratio of
/// sizes, a single division gets those positions exactly.
double position_for_nearest(const Interpolation& interpolation, const ResizedAxis& axis, int64_t output) {
  const auto scaled = [&](double x) {
    return x * static_cast<double>(axis.input) / static_cast<double>(axis.output);
  };
  const std::string_view mode = interpolation.coordinates;
  const auto x = static_cast<double>(output);
  if (axis.has_exact_ratio) {
    if (mode == "asymmetric") return scaled(x);
    if (mode == "tf_half_pixel_for_nn") return scaled(x + 0.5);
    if (mode.starts_with("half_pixel") || (mode == "pytorch_half_pixel" && axis.output > 1))
      return scaled(x + 0.5) - 0.5;
  }
  return source_position(interpolation, axis, output);
}

double filter_weight(const Interpolation& interpolation, double distance) {
  if (interpolation.mode == "linear") return std::max(1 - distance, 0.0);
  const double a = interpolation.cubic_coefficient;
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? a * (((distance - 5) * distance + 8) * distance - 4) : 0;
}

}  // namespace

float source_position(const Interpolation& interpolation, const ResizedAxis& axis, int64_t output) {
  const std::string_view mode = interpolation.coordinates;
  const auto x = static_cast<float>(output);
  const auto inputs = static_cast<float>(axis.input);
  const auto outputs = static_cast<float>(axis.output);
  if (mode == "asymmetric") return x / axis.scale;
  if (mode == "tf_half_pixel_for_nn") return (x + 0.5F) / axis.scale;
  if (mode == "tf_crop_and_resize") {
    if (axis.output == 1) return 0.5F * (axis.start + axis.end) * (inputs - 1);
    return axis.start * (inputs - 1) + x * (axis.end - axis.start) * (inputs - 1) / (outputs - 1);
  }
  if (axis.output == 1 && (mode == "align_corners" || mode == "pytorch_half_pixel")) return 0;
  if (mode == "align_corners") return x * (inputs - 1) / (outputs - 1);
  const float offset =
      mode == "half_pixel_symmetric" ? inputs / 2 * (1 - outputs / (axis.scale * inputs)) : 0;
  return offset + (x + 0.5F) / axis.scale - 0.5F;
}

Node* interpolate(Node* x, const Interpolation& interpolation, const ResizedAxis& axis) {
  Shape indices;
  if (interpolation.mode == "nearest") {
    for (int64_t output = 0; output < axis.output; ++output) {
      const double position = position_for_nearest(interpolation, axis, output);
      indices.push_back(clamped(nearest(interpolation.rounding, axis.scale, position), axis));
    }
    return ops::gather(x, axis.axis, indices);
  }

  // Antialiasing stretches the filter by the factor that the axis shrinks by.
  const double squeeze = interpolation.antialias && axis.output > 0 ? std::min<double>(axis.scale, 1) : 1;
  const auto radius = static_cast<int64_t>(std::ceil((interpolation.mode == "linear" ? 1 : 2) / squeeze));
  std::vector<double> weights;
  for (int64_t output = 0; output < axis.output; ++output) {
    const double position = source_position(interpolation, axis, output);
    for (int64_t tap = 1 - radius; tap <= radius; ++tap) {
      const double source = std::floor(position) + static_cast<double>(tap);
      indices.push_back(clamped(source, axis));
      const bool excluded = interpolation.excludes_outside && static_cast<double>(indices.back()) != source;
      weights.push_back(excluded ? 0 : filter_weight(interpolation, std::fabs(source - position) * squeeze));
    }
    const std::span taps = std::span(weights).last(2 * radius);
    const double sum = std::accumulate(taps.begin(), taps.end(), 0.0);
    for (double& weight : taps) weight /= sum == 0 ? 1 : sum;
  }
  const Shape table = {axis.output, 2 * radius};
  return ops::resample(x, axis.axis, x->graph->add_constant(Tensor(table, indices)),
                       x->graph->add_constant(convert(Tensor(table, weights), DType::f32)));
}

}  // namespace intaglio::onnx
