#include "frontends/onnx/importers/convolution.h"

#include "compiler/ops/indexing.h"
#include "compiler/ops/ops.h"
#include "frontends/onnx/importer.h"
#include "frontends/onnx/importers/rearrangement.h"
#include "frontends/onnx/importers/window.h"
#include "support/shape.h"

namespace intaglio::onnx {

using namespace ops;

namespace {

bool has_bounded_pixels(const Node& x) {
  return std::ranges::any_of(x.type.bounded_axes(),
                             [&](int64_t axis) { return axis > 0 && !is_size(x.type.dim(axis)); });
}

bool is_pointwise(const Window& window) {
  const auto all_are = [](const Shape& values, int64_t wanted) {
    return std::ranges::count(values, wanted) == std::ssize(values);
  };
  return window.rank() > 0 && all_are(window.kernel, 1) && all_are(window.strides, 1) &&
         all_are(window.pads, 0);
}

/// Convolves an im2col tensor, [batch, output pixels * taps, channels], into [batch, output..., outputs].
Node* convolve_patches(Node* patches, Node* weights, Node* biases, int64_t groups, Shape output) {
  const int64_t outputs = weights->shape().front();
  const int64_t depth = weights->shape().back();
  const int64_t taps = element_count(spatial_shape(weights));
  const int64_t pixels = element_count(output);
  const int64_t channels = patches->shape().back();
  require(groups > 0 && outputs % groups == 0 && channels % groups == 0 && channels / groups == depth,
          "its input has ", channels, " channels, but its weights are for ", counted(groups, "group"), " of ",
          depth, ", with ", outputs, " outputs");
  output.push_back(outputs);

  if (weights->is_constant()) {
    const Window side_by_side{{taps}, {taps}, {1}, {0, 0}};
    weights = reshape(weights, {outputs, taps, depth});
    return reshape_items(convolve(patches, weights, biases, side_by_side, groups), output);
  }
  Node* rows = move_axis(reshape_items(patches, {pixels, taps, groups, depth}), 3, 1);
  Node* columns = transpose(reshape(weights, {groups, outputs / groups, taps * depth}), {0, 2, 1});
  Node* products = matmul(reshape_items(rows, {groups, pixels, taps * depth}), columns);
  return add(reshape_items(move_axis(products, 1, 2), output), biases);
}

Results convolution(const Call& call) {
  Window window = read_window(call, call.input(0)->shape(), read_kernel(call));
  const int64_t groups = call.integer("group", 1);
  Node* x = groups == 1 && is_pointwise(window) ? call.input(0) : image_of(call);
  Node* weights = channels_last(call.input(1));
  Node* biases = read_biases(call, 2, weights->shape()[0]);
  x = with_varying_pads(call, channels_last(x), window, 0);
  return channels_first(convolve(x, weights, biases, window, groups));
}

/// A deformable im2col: samples `x` at each tap, moved by `offsets`, which is in pixels and has the shape
/// [batch, output pixels * taps, axes].
Node* deformed_patches(Node* x, const Window& window, Node* offsets) {
  Graph& graph = *x->graph;
  std::vector<float> places;
  for_each_tap(window, spatial_shape(x), [&](const Shape& place) {
    for (const int64_t coordinate : place) places.push_back(static_cast<float>(coordinate));
  });
  std::vector<float> pixel_sizes;
  for (int64_t axis = 1; axis <= window.rank(); ++axis) {
    // Sampling with align_corners needs at least two pixels along each axis.
    if (x->shape()[axis] == 1) x = gather_or_fill(x, axis, {0, kOutside});
    pixel_sizes.push_back(2 / static_cast<float>(x->shape()[axis] - 1));
  }
  Node* moved = add(offsets, graph.add_constant(Tensor({offsets->shape()[1], window.rank()}, places)));
  Node* grid = sub(mul(moved, list(graph, pixel_sizes)), 1.0);

  Shape last_axis_first = iota(window.rank());
  std::ranges::reverse(last_axis_first);
  return grid_sample(x, gather(grid, 2, last_axis_first), {.align_corners = true});
}

Results deformable_convolution(const Call& call) {
  const Window window = read_window(call, call.input(0)->shape(), read_kernel(call));
  Node* x = channels_last(call.input(0));
  const Shape output = output_shape(window, spatial_shape(x));
  const int64_t taps = element_count(window.kernel);
  const int64_t groups = call.integer("offset_group", 1);
  require(groups > 0 && x->shape().back() > 0 && x->shape().back() % groups == 0, "its ", x->shape().back(),
          " channels do not divide into ", groups, " offset groups");
  const int64_t depth = x->shape().back() / groups;

  // One offset group's part of an input that has `width` numbers for each tap.
  const auto per_tap = [&](size_t index, std::string_view role, int64_t group, int64_t width) {
    Shape wanted = {x->shape()[0], groups * taps * width};
    wanted.insert(wanted.end(), output.begin(), output.end());
    require(call.input(index)->shape() == wanted, "the shape of its ", role, " is ",
            call.input(index)->shape(), ", but must be ", wanted);
    Node* part = slice(channels_last(call.input(index)), x->rank() - 1, group * taps * width, taps * width);
    return reshape_items(part, {element_count(output) * taps, width});
  };
  std::vector<Node*> patches;
  for (int64_t group = 0; group < groups; ++group) {
    Node* samples = deformed_patches(slice(x, x->rank() - 1, group * depth, depth), window,
                                     per_tap(2, "offsets", group, window.rank()));
    patches.push_back(call.has_input(4) ? mul(samples, per_tap(4, "mask", group, 1)) : samples);
  }
  Node* weights = channels_last(call.input(1));
  Node* biases = read_biases(call, 3, weights->shape()[0]);
  return channels_first(
      convolve_patches(concat(patches, 2), weights, biases, call.integer("group", 1), output));
}

}  // namespace

Node* convolve(Node* x, Node* weights, Node* biases, const Window& window, int64_t groups) {
  if (weights->is_constant()) {
    // Without a window, every axis but the channels may be bounded, as the points of a PointNet are.
    if (groups == 1 && has_bounded_pixels(*x) && is_pointwise(window))
      return convolve(x, reshape(weights, {weights->shape().front(), weights->shape().back()}), biases, {},
                      1);
    if (biases->is_constant()) return conv(x, weights, biases, window, groups);
    return add(conv(x, weights, filled(*x->graph, DType::f32, biases->shape(), 0), window, groups), biases);
  }
  const Shape image = spatial_shape(x);
  Node* pixels = reshape_items(x, {element_count(image), x->shape().back()});
  return convolve_patches(gather_or_fill(pixels, 1, tap_sources(window, image)), weights, biases, groups,
                          output_shape(window, image));
}

Shape read_kernel(const Call& call) {
  const Node& weights = *call.input(1);
  require(weights.rank() >= 3, "its weights have the shape ", weights.shape());
  for (int64_t axis = 0; axis < weights.rank(); ++axis) require_static(weights, axis, "a filter");
  return {weights.shape().begin() + 2, weights.shape().end()};
}

Node* read_biases(const Call& call, size_t index, int64_t outputs) {
  if (!call.has_input(index)) return filled(call.graph(), DType::f32, {outputs}, 0);
  require(call.input(index)->shape() == Shape{outputs}, "its bias has the shape ", call.input(index)->shape(),
          ", but it has ", outputs, " output channels");
  return call.input(index);
}

std::vector<Importer> convolution_importers() {
  return {
      {"Conv", convolution, Runs::in_integers,
       "1 to 3 spatial axes; in float unless the weights are constant"},
      {"DeformConv", deformable_convolution, Runs::in_integers, "as `Conv`; it samples in float"},
  };
}

}  // namespace intaglio::onnx
