// The gradients of a grid sample.
#include "compiler/ops/gradients/rules.h"
#include "compiler/ops/gradients/shaping.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/ops.h"

namespace intaglio::autodiff {
namespace {

using namespace ops;
using Mode = GridSampling::Mode;
using Padding = GridSampling::Padding;

/// Uses central differences, which are exact for a linear sample unless the shift crosses a pixel's centre.
Node* grid_gradient(const Request& request, GridSampling sampling) {
  constexpr float kShiftInPixels = 1.0F / 128;
  // The nearest pixel has no useful slope, but on average it changes as the linear sample does.
  if (sampling.mode == Mode::nearest) sampling.mode = Mode::linear;
  Node* image = request.node.input(0);
  Node* grid = request.node.input(1);
  const int64_t last = grid->rank() - 1;
  const int64_t coordinates = grid->shape()[last];

  std::vector<Node*> parts;
  for (int64_t coordinate = 0; coordinate < coordinates; ++coordinate) {
    std::vector<float> delta(coordinates);
    delta[coordinate] = 2 * kShiftInPixels / static_cast<float>(image->shape()[coordinates - coordinate]);
    Node* shift = list(*grid->graph, delta);
    Node* ahead = grid_sample(image, add(grid, shift), sampling);
    Node* behind = grid_sample(image, sub(grid, shift), sampling);
    Node* change = reduce(scaled(request.gradient, sub(ahead, behind)), last, Reduction::sum);
    parts.push_back(mul(change, 0.5 / delta[coordinate]));
  }
  return concat(parts, last);
}

/// One pixel for each point of the grid: its int64 index, and its weight in the sample.
struct Corner {
  Node* pixel;
  Node* weight;
};

/// The position in pixels. It is clamped to at most one pixel outside the image, unless it is NaN.
Node* position_of(Node* coordinate, float size, const GridSampling& sampling) {
  const float start = sampling.align_corners ? 0 : -0.5F;
  const float span = sampling.align_corners ? size - 1 : size;
  Node* distance = mul(add(coordinate, 1.0), span / 2);
  if (sampling.padding == Padding::reflection && span > 0) {
    Node* phase = apply(Function::fmod, {apply(Function::abs, {distance}), 2 * span});
    distance = min(phase, sub(2 * span, phase));
  }
  Node* position = add(distance, start);
  return sampling.padding == Padding::zeros ? clamp(position, -1, size) : clamp(position, 0, size - 1);
}

/// The pixels that a sample reads along one axis. A cubic sample is taken to read what a linear one does.
std::vector<Corner> axis_corners(Node* coordinate, float size, const GridSampling& sampling) {
  const auto corner = [&](Node* pixel, Argument weight) {
    Node* inside = clamp(pixel, 0, size - 1);
    return Corner{cast(inside, DType::i64), masked(is_equal(pixel, inside), weight)};
  };
  Node* position = position_of(coordinate, size, sampling);
  if (sampling.mode == Mode::nearest) return {corner(apply(Function::round, {position}), 1.0)};
  Node* low = apply(Function::floor, {position});
  Node* fraction = sub(position, low);
  return {corner(low, sub(1.0, fraction)), corner(add(low, 1.0), fraction)};
}

/// `points` is [batch, points, coordinates]. The pixels are numbered through the whole image.
std::vector<Corner> corners_of(Node* points, const Node& image, const GridSampling& sampling) {
  const int64_t coordinates = points->shape().back();
  std::vector<Corner> corners;
  for (int64_t axis = 1; axis <= coordinates; ++axis) {
    require_static(image, axis, "the gradient of a grid sample");
    const auto size = static_cast<float>(image.shape()[axis]);
    const std::vector along_axis = axis_corners(slice(points, 2, coordinates - axis, 1), size, sampling);
    for (const Corner& outer : std::exchange(corners, {})) {
      for (const Corner& inner : along_axis)
        corners.push_back({add(mul(outer.pixel, size), inner.pixel), mul(outer.weight, inner.weight)});
    }
    if (axis == 1) corners = along_axis;
  }
  return corners;
}

Node* image_gradient(const Request& request, const GridSampling& sampling) {
  const Node& image = *request.node.input(0);
  Node* grid = request.node.input(1);
  const std::vector<Dim> dims = grid->type.dims();
  const Dim points = merged_dim(*grid->graph, std::span(dims).subspan(1, dims.size() - 2));
  const Dim channels = image.type.dim(image.rank() - 1);
  const Dim pixels{element_count(std::span(image.shape()).subspan(1, image.rank() - 2))};

  Node* gradient = reshape_to(request.gradient, {dims.front(), points, channels});
  Node* sum = constant_like(gradient, Type::of(DType::f32, {dims.front(), pixels, channels}), 0);
  for (const auto& [pixel, weight] :
       corners_of(reshape_to(grid, {dims.front(), points, dims.back()}), image, sampling)) {
    sum = scatter(sum, 1, expand_to(pixel, gradient->type.dims()), mul(gradient, weight), Reduction::sum);
  }
  return reshape_to(sum, image.type.dims());
}

}  // namespace

Node* through_grid_sample(const Request& request) {
  const GridSampling sampling = sampling_of(request.node);
  return request.index == 0 ? image_gradient(request, sampling) : grid_gradient(request, sampling);
}

}  // namespace intaglio::autodiff
