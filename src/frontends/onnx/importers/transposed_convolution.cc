// ConvTranspose and Col2Im. A transposed convolution of stride s is s ordinary ones, whose outputs
// interleave: output `block * s + phase` takes the taps whose place in the kernel is `phase` modulo s.
#include "compiler/ops/ops.h"
#include "frontends/onnx/importer.h"
#include "frontends/onnx/importers/convolution.h"
#include "frontends/onnx/importers/rearrangement.h"
#include "frontends/onnx/importers/window.h"
#include "support/convert.h"
#include "support/shape.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

/// The part of the full result that is kept along one axis. Any of it past the end holds only the bias.
struct Crop {
  int64_t start;
  int64_t size;
};

std::vector<Crop> read_crops(const Call& call, const Window& window, const Shape& image) {
  const size_t rank = image.size();
  const Shape extra = call.integers("output_padding", Shape(rank));
  require(extra.size() == rank &&
              std::ranges::all_of(extra, [](int64_t pad) { return pad >= 0 && pad <= 1 << 20; }),
          "its output_padding ", extra, " does not fit ", rank, " spatial axes");
  const Shape wanted = call.integers("output_shape", {});
  require(wanted.empty() || wanted.size() == rank || wanted.size() == rank + 2, "its output_shape ", wanted,
          " does not fit ", rank, " spatial axes");
  const std::string_view padding = read_auto_pad(call);

  std::vector<Crop> crops;
  for (int64_t axis = 0; axis < window.rank(); ++axis) {
    const int64_t full = (image[axis] - 1) * window.strides[axis] + window.extent(axis) + extra[axis];
    Crop crop{window.pads[axis], full - window.pads[axis] - window.pads[rank + axis]};
    if (!wanted.empty() || padding.starts_with("SAME")) {
      crop.size = wanted.empty() ? image[axis] * window.strides[axis] : wanted[wanted.size() - rank + axis];
      const int64_t excess = full - std::clamp<int64_t>(crop.size, 0, std::max<int64_t>(full, 0));
      crop.start = padding == "SAME_UPPER" ? excess / 2 : excess - excess / 2;
    }
    require(crop.size > 0 && crop.size <= INT32_MAX, "its output would have the size ", crop.size,
            " along axis ", axis + 2);
    crops.push_back(crop);
  }
  return crops;
}

/// The window that all phases share, padded to the fewest blocks that cover `crops`, which shift to match.
Window phase_window(const Window& window, const Shape& image, std::span<Crop> crops) {
  const size_t rank = image.size();
  Window phases{Shape(rank), Shape(rank, 1), Shape(rank), Shape(2 * rank)};
  for (int64_t axis = 0; axis < window.rank(); ++axis) {
    const int64_t stride = window.strides[axis];
    phases.dilations[axis] = window.dilations[axis] % stride == 0 ? window.dilations[axis] / stride : 1;
    phases.kernel[axis] = ceil_div(window.extent(axis), stride * phases.dilations[axis]);

    Crop& crop = crops[axis];
    const int64_t reach = phases.extent(axis) - 1;
    const int64_t first_block = std::min(crop.start / stride, reach);
    phases.pads[axis] = reach - first_block;
    phases.pads[rank + axis] = std::max<int64_t>(ceil_div(crop.start + crop.size, stride) - image[axis], 0);
    crop.start -= first_block * stride;
  }
  return phases;
}

/// From [inputs, outputs / groups, kernel...] to [outputs, kernel..., inputs / groups].
Node* swap_channel_roles(Node* weights, int64_t groups) {
  Shape shape = weights->shape();
  require(groups > 0 && shape[0] % groups == 0, "its weights for ", shape[0], " channels do not divide into ",
          groups, " groups");
  shape[0] /= groups;
  shape.insert(shape.begin(), groups);
  weights = channels_last(reshape(weights, shape));
  shape.assign(weights->shape().begin() + 1, weights->shape().end());
  shape[0] *= groups;
  return reshape(weights, shape);
}

/// From [outputs, kernel..., inputs] to [phases * outputs, the phases' kernel..., inputs], with zeros where a
/// phase has no tap.
Node* phase_weights(Node* weights, const Window& window, const Window& phases) {
  for (int64_t axis = window.rank() - 1; axis >= 0; --axis) {
    const int64_t stride = window.strides[axis];
    const int64_t dilation = window.dilations[axis];
    std::vector<Node*> parts;
    for (int64_t phase = 0; phase < stride; ++phase) {
      Shape taps;
      for (int64_t back = phases.kernel[axis] - 1; back >= 0; --back) {
        const int64_t place = back * phases.dilations[axis] * stride + phase;
        taps.push_back(place % dilation == 0 && place < window.extent(axis) ? place / dilation : kOutside);
      }
      parts.push_back(gather_or_fill(weights, axis + 1, taps));
    }
    weights = concat(parts, 0);
  }
  return weights;
}

Results transposed_convolution(const Call& call) {
  const Window window = read_window(call, call.input(0)->shape(), read_kernel(call));
  Node* x = channels_last(image_of(call));
  const Shape image =
      call.has("output_shape") ? spatial_shape(x) : Shape(x->shape().begin() + 1, x->shape().end() - 1);
  std::vector<Crop> crops = read_crops(call, window, image);
  const Window phases = phase_window(window, image, crops);
  const int64_t phase_count = element_count(window.strides);
  if (phase_count > 1 << 16)
    refuse("its strides ", window.strides, " are too large. Upsample in several layers");

  const int64_t groups = call.integer("group", 1);
  Node* weights = swap_channel_roles(call.input(1), groups);
  const int64_t outputs = weights->shape()[0];
  Node* biases = read_biases(call, 2, outputs);
  weights = phase_weights(weights, window, phases);

  std::vector<Node*> parts;
  if (groups == 1) {
    parts = {convolve(x, weights, concat(std::vector(phase_count, biases), 0), phases, 1)};
  } else {
    // Each phase is its own convolution, so that depthwise stays depthwise and no channels are reordered.
    for (int64_t phase = 0; phase < phase_count; ++phase)
      parts.push_back(convolve(x, slice(weights, 0, phase * outputs, outputs), biases, phases, groups));
  }
  Node* y = depth_to_space(concat(parts, x->rank() - 1), window.strides);
  for (int64_t axis = 0; axis < window.rank(); ++axis) {
    // The crops are for the capacity, and lose a stride for each entry less.
    const int64_t stride = window.strides[axis];
    const Dim size = strided(x->type.dim(axis + 1) * Dim{stride}, crops[axis].size - image[axis] * stride, 1);
    y = crop(y, axis + 1, {crops[axis].start}, size);
  }
  return channels_first(y);
}

/// Each pixel gathers the entries that land on it, one into each layer of a stack, and sums the layers.
Results columns_to_image(const Call& call) {
  Node* x = call.input(0);
  const Shape image = to_vector<int64_t>(call.constant(1, "image sizes"));
  Shape shape = {1, 1};
  shape.insert(shape.end(), image.begin(), image.end());
  const int64_t pixels = element_count(image);
  const Window window = read_window(call, shape, to_vector<int64_t>(call.constant(2, "block sizes")));
  const int64_t taps = element_count(window.kernel);
  const int64_t blocks = element_count(output_shape(window, image));
  require(x->rank() == 3 && x->shape()[1] % taps == 0 && x->shape()[2] == blocks, "its input has the shape ",
          x->shape(), ", but its image has ", blocks, " blocks of ", taps);

  const Shape targets = tap_sources(window, image);
  Shape filled_layers(pixels);
  Shape sources(pixels, kOutside);
  int64_t layers = 1;
  for (int64_t entry = 0; entry < taps * blocks; ++entry) {
    const int64_t pixel = targets[entry % blocks * taps + entry / blocks];
    if (pixel == kOutside) continue;
    if (filled_layers[pixel] == layers) sources.resize(++layers * pixels, kOutside);
    sources[filled_layers[pixel]++ * pixels + pixel] = entry;
  }

  const int64_t channels = x->shape()[1] / taps;
  x = gather_or_fill(reshape_items(x, {channels, taps * blocks}), 2, sources);
  x = reduce(reshape_items(x, {channels, layers, pixels}), 2, Reduction::sum);
  shape[1] = channels;
  return reshape_items(x, {shape.begin() + 1, shape.end()});
}

}  // namespace

std::vector<Importer> transposed_convolution_importers() {
  return {
      {"Col2Im", columns_to_image, Runs::in_float, "1 to 3 spatial axes; constant sizes"},
      {"ConvTranspose", transposed_convolution, Runs::in_integers, "as `Conv`"},
  };
}

}  // namespace intaglio::onnx
