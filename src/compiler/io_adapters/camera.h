// Between a camera's bytes and the floats that the ONNX model takes.
#pragma once

#include "compiler/ir/graph.h"
#include "intaglio/interface.hpp"
#include "samples/color.h"

namespace intaglio::io_adapters {

/// "nv12-planes" and so on.
std::string_view name_of(PixelFormat format);
inline constexpr auto kPixelFormats =
    std::to_array<std::string_view>({"rgb", "bgr", "gray", "yuv444", "nv12", "nv12-planes"});

/// Of an input of the ONNX model.
struct ImageShape {
  explicit ImageShape(const Shape& shape);

  bool has_channels_first;
  int64_t batch;
  int64_t height;
  int64_t width;
  int64_t channels;
};

/// Throws unless the input can be made from such bytes.
void check_camera(const Camera& camera, const TensorSpec& input);

/// The one or two inputs that take the place of `name`.
std::vector<TensorSpec> byte_inputs(const Camera& camera, const std::string& name, const Shape& shape);

/// From the camera's three colours to the model's.
ColorMap decoding_map(const Camera& camera);

/// From those inputs to uint8 pixels, NHWC, with the model's colours.
Node* decode_pixels(const Camera& camera, std::span<Node* const> bytes);

/// From such pixels to the model's layout.
Node* in_model_layout(Node* pixels, const Shape& shape);

/// From uint8 or float pixels in the model's layout to its input.
Node* normalize(const Preprocessing& preprocessing, Node* pixels);

/// What a camera would give, if the model's input were `sample`. Chroma is the mean of each 2x2 block.
TensorMap encode_pixels(const Camera& camera, const std::string& name, const Tensor& sample);

}  // namespace intaglio::io_adapters
