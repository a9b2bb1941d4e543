#include "compiler/io_adapters/camera.h"

#include "compiler/ops/ops.h"
#include "samples/preprocess.h"
#include "support/convert.h"
#include "support/dtype.h"

namespace intaglio::io_adapters {
namespace {

using namespace ops;

bool is_nv12(const Camera& camera) { return camera.format >= PixelFormat::nv12; }
bool is_yuv(const Camera& camera) { return camera.format >= PixelFormat::yuv444; }
bool swaps_red_and_blue(const Camera& camera) {
  return (camera.preprocessing->color == ColorOrder::bgr) != (camera.format == PixelFormat::bgr);
}

/// One constant for each channel, along `axis` of a tensor of `rank` axes.
Node* per_channel(Graph& graph, const std::vector<float>& values, int64_t rank, int64_t axis) {
  Shape shape(rank, 1);
  shape[axis] = std::ssize(values);
  return graph.add_constant(Tensor(shape, values));
}

Node* as_floats(Node* bytes, float origin) {
  Graph& graph = *bytes->graph;
  const Shape unit(bytes->rank(), 1);
  return graph.add(kDequantize,
                   {bytes, filled(graph, DType::f32, unit, 1), filled(graph, DType::u8, unit, origin)});
}

/// Each channel is a plane, with one entry on axis 1. The result has the three colours there.
Node* convert_colors(const Camera& camera, const std::array<Node*, 3>& channels) {
  const ColorMap map = decoding_map(camera);
  Graph& graph = *channels[0]->graph;
  const Shape unit(channels[0]->rank(), 1);
  // Each colour is computed by a step of its own, so that each step runs along rows of pixels.
  std::vector<Node*> colors;
  for (size_t i = 0; i < 3; ++i) {
    Node* sum = mul(as_floats(channels[0], map.before[0]), map.matrix[i][0]);
    for (size_t j = 1; j < 3; ++j) {
      if (map.matrix[i][j] != 0) sum = add(sum, mul(as_floats(channels[j], map.before[j]), map.matrix[i][j]));
    }
    colors.push_back(graph.add(
        kQuantize, {sum, filled(graph, DType::f32, unit, 1), filled(graph, DType::u8, unit, map.after[i])}));
  }
  return concat(colors, 1);
}

Node* decode_nv12(const Camera& camera, std::span<Node* const> bytes) {
  const int64_t batch = bytes[0]->shape()[0];
  const int64_t height = bytes.size() == 1 ? bytes[0]->shape()[1] / 3 * 2 : bytes[0]->shape()[1];
  const int64_t width = bytes[0]->shape()[2];
  Node* luma = reshape(slice(bytes[0], 1, 0, height), {batch, 1, height / 2, 2, width});
  Node* chroma = reshape(bytes.size() == 1 ? slice(bytes[0], 1, height, height / 2) : bytes[1],
                         {batch, height / 2, 1, width / 2, 2});
  const auto widened = [&](int64_t channel) {
    return reshape(expand(slice(chroma, 4, channel, 1), chroma->shape()), {batch, 1, height / 2, 1, width});
  };
  return move_axis(reshape(convert_colors(camera, {luma, widened(0), widened(1)}), {batch, 3, height, width}),
                   1, 3);
}

/// Undoes a sample's preprocessing. The result is NHWC floats from 0 to 255, in the camera's colours.
std::vector<float> camera_pixels(const Camera& camera, const Tensor& sample) {
  const ImageShape image(sample.shape());
  const auto& [mean, deviation, order, resize] = *camera.preprocessing;
  const int64_t area = image.height * image.width;
  const std::vector<float> values = to_vector<float>(sample);
  const ColorMap map = !is_yuv(camera)            ? ColorMap()
                       : order != ColorOrder::yuv ? rgb_to_yuv(camera.is_video_range)
                       : camera.is_video_range    ? full_to_video_range()
                                                  : ColorMap();
  const bool swaps = image.channels == 3 && swaps_red_and_blue(camera);
  std::vector<float> pixels;
  pixels.reserve(values.size());
  for (int64_t place = 0; place < image.batch * area; ++place) {
    std::array<float, 3> pixel{};
    for (int64_t c = 0; c < image.channels; ++c) {
      const float value =
          values[image.has_channels_first ? (place / area * image.channels + c) * area + place % area
                                          : place * image.channels + c];
      pixel[swaps ? 2 - c : c] = value * deviation[c % deviation.size()] + mean[c % mean.size()];
    }
    std::copy_n(map(pixel).begin(), image.channels, std::back_inserter(pixels));
  }
  return pixels;
}

}  // namespace

std::string_view name_of(PixelFormat format) { return kPixelFormats.at(static_cast<size_t>(format)); }

ImageShape::ImageShape(const Shape& shape)
    : has_channels_first(shape.at(1) == 1 || shape.at(1) == 3),
      batch(shape.at(0)),
      height(shape.at(has_channels_first ? 2 : 1)),
      width(shape.at(has_channels_first ? 3 : 2)),
      channels(shape.at(has_channels_first ? 1 : 3)) {}

void check_camera(const Camera& camera, const TensorSpec& input) {
  const auto refuse = [&](const auto&... reason) {
    fail(ErrorKind::invalid_argument, "input ", quote(input.name), " (", input.dtype, ' ', shape_text(input),
         ") cannot take ", name_of(camera.format), ": ", reason...);
  };
  check_preprocessing(*camera.preprocessing);
  if (input.shape.size() != 4 || !input.bounded_axes.empty() || element_count(input.shape) == 0)
    refuse("it is not NCHW or NHWC with fixed sizes. Give it no format, which a config calls featuremap.");
  if (!is_float(input.dtype) && input.dtype != DType::u8)
    refuse("it holds neither floats nor bytes. Give it no format.");
  const ImageShape image(input.shape);
  if (const int64_t channels = camera.format == PixelFormat::gray ? 1 : 3; image.channels != channels)
    refuse("that has ", counted(channels, "channel"),
           ". One channel is gray, and three are any of the others.");
  if (image.channels == 1 && camera.preprocessing->mean.size() + camera.preprocessing->std.size() > 2)
    refuse("it has one channel. Give one mean and one deviation or scale.");
  if (is_nv12(camera) && (image.height % 2 != 0 || image.width % 2 != 0))
    refuse("that needs an even height and width. Use yuv444, or another size.");
  if (camera.has_channels_first && is_nv12(camera)) refuse("nv12 has one layout. Leave out nchw.");
  if (camera.is_video_range && !is_yuv(camera)) refuse("only YUV has a video range. Leave that out.");
  if (image.channels == 3 && camera.preprocessing->color == ColorOrder::yuv && !is_yuv(camera))
    refuse("the model was trained on YUV. Use yuv444 or nv12.");
}

std::vector<TensorSpec> byte_inputs(const Camera& camera, const std::string& name, const Shape& shape) {
  const auto [has_channels_first, batch, height, width, channels] = ImageShape(shape);
  if (camera.format == PixelFormat::nv12) return {{name, DType::u8, {batch, height / 2 * 3, width, 1}}};
  if (camera.format == PixelFormat::nv12_planes)
    return {{name + "_y", DType::u8, {batch, height, width, 1}},
            {name + "_uv", DType::u8, {batch, height / 2, width / 2, 2}}};
  return {{name, DType::u8,
           camera.has_channels_first ? Shape{batch, channels, height, width}
                                     : Shape{batch, height, width, channels}}};
}

FrameFormats frame_formats(const Adapter& adapter, std::span<const TensorSpec> inputs) {
  FrameFormats formats;
  // The compiled model's inputs keep the order of those that they come from.
  size_t index = 0;
  for (const TensorSpec& input : adapter.inputs) {
    const auto camera = adapter.cameras.find(input.name);
    const bool has_camera = camera != adapter.cameras.end();
    const bool is_separate = adapter.separate_inputs.contains(input.name);
    const bool has_planes = has_camera && camera->second.format == PixelFormat::nv12_planes;
    const int64_t entries = !is_separate ? 1 : adapter.batch > 1 ? adapter.batch : input.shape.at(0);
    for (int64_t part = 0; part < entries * (has_planes ? 2 : 1) && index < inputs.size(); ++part, ++index) {
      if (has_camera) {
        const auto storage = static_cast<int>(camera->second.format) + (has_planes ? part % 2 : 0);
        formats[index] = {static_cast<FrameFormat::Storage>(storage), camera->second.is_video_range,
                          camera->second.preprocessing->resize};
      } else if (adapter.removed_at_inputs.contains(input.name)) {
        formats[index] = {FrameFormat::no_frame};
      }
    }
  }
  return formats;
}

ColorMap decoding_map(const Camera& camera) {
  const ColorOrder order = camera.preprocessing->color;
  if (order == ColorOrder::yuv) return camera.is_video_range ? video_to_full_range() : ColorMap();
  ColorMap map = is_yuv(camera) ? yuv_to_rgb(camera.is_video_range) : ColorMap();
  if (swaps_red_and_blue(camera)) std::swap(map.matrix[0], map.matrix[2]);
  return map;
}

Node* decode_pixels(const Camera& camera, std::span<Node* const> bytes) {
  if (is_nv12(camera)) return decode_nv12(camera, bytes);
  Node* pixels = camera.has_channels_first ? move_axis(bytes[0], 1, 3) : bytes[0];
  const ColorOrder order = camera.preprocessing->color;
  if (camera.format == PixelFormat::gray || (order == ColorOrder::yuv && !camera.is_video_range))
    return pixels;
  if (is_yuv(camera)) {
    Node* planes = move_axis(pixels, 3, 1);
    return move_axis(
        convert_colors(camera, {slice(planes, 1, 0, 1), slice(planes, 1, 1, 1), slice(planes, 1, 2, 1)}), 1,
        3);
  }
  return swaps_red_and_blue(camera) ? gather(pixels, 3, Shape{2, 1, 0}) : pixels;
}

Node* in_model_layout(Node* pixels, const Shape& shape) {
  return ImageShape(shape).has_channels_first ? move_axis(pixels, 3, 1) : pixels;
}

Node* normalize(const Preprocessing& preprocessing, Node* pixels) {
  const int64_t axis = ImageShape(pixels->shape()).has_channels_first ? 1 : 3;
  Node* mean = per_channel(*pixels->graph, preprocessing.mean, 4, axis);
  Node* deviation = per_channel(*pixels->graph, preprocessing.std, 4, axis);
  if (pixels->dtype() == DType::u8) pixels = as_floats(pixels, 0);
  if (mean->uniform_value() != 0) pixels = sub(pixels, mean);
  return deviation->uniform_value() == 1 ? pixels : div(pixels, deviation);
}

TensorMap encode_pixels(const Camera& camera, const std::string& name, const Tensor& sample) {
  check_camera(camera, {name, sample.dtype(), sample.shape()});
  const auto [has_channels_first, batch, height, width, channels] = ImageShape(sample.shape());
  const std::vector<float> pixels = camera_pixels(camera, sample);
  const int64_t area = height * width;
  const std::vector<TensorSpec> specs = byte_inputs(camera, name, sample.shape());
  std::vector<std::vector<uint8_t>> buffers(specs.size());
  for (int64_t image = 0; image < batch; ++image) {
    const float* first = pixels.data() + image * area * channels;
    const int64_t planes = is_nv12(camera) ? 1 : channels;
    for (int64_t i = 0; i < area * planes; ++i)
      buffers.front().push_back(nearest_byte(
          first[is_nv12(camera) || camera.has_channels_first ? i % area * channels + i / area : i]));
    for (int64_t i = 0; is_nv12(camera) && i < area / 2; ++i) {
      const float* corner = first + (i / width * 2 * width + i % width / 2 * 2) * 3 + 1 + i % 2;
      buffers.back().push_back(
          nearest_byte((corner[0] + corner[3] + corner[3 * width] + corner[3 * width + 3]) / 4));
    }
  }
  TensorMap tensors;
  for (size_t i = 0; i < specs.size(); ++i) tensors[specs[i].name] = Tensor(specs[i].shape, buffers[i]);
  return tensors;
}

}  // namespace intaglio::io_adapters
