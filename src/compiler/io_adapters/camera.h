// Converts between a camera's bytes and the floats that the ONNX model takes.
#pragma once

#include "compiler/io_adapters/adapter.h"
#include "compiler/ir/graph.h"
#include "numerics/color.h"
#include "program/frame_formats.h"

namespace intaglio::io_adapters {

/// "nv12-planes" and so on.
std::string_view name_of(PixelFormat format);
inline constexpr auto kPixelFormats =
    std::to_array<std::string_view>({"rgb", "bgr", "gray", "yuv444", "nv12", "nv12-planes"});

/// The sizes of an NCHW or NHWC input of the ONNX model.
struct ImageShape {
  explicit ImageShape(const Shape& shape);

  bool has_channels_first;
  int64_t batch;
  int64_t height;
  int64_t width;
  int64_t channels;
};

/// Throws unless the input can be made from the camera's bytes.
void check_camera(const Camera& camera, const TensorSpec& input);

/// The one or two inputs that take the place of `name`.
std::vector<TensorSpec> byte_inputs(const Camera& camera, const std::string& name, const Shape& shape);

/// How those of the compiled model's inputs that the adapter has changed store a frame.
FrameFormats frame_formats(const Adapter& adapter, std::span<const TensorSpec> inputs);

/// The map from the camera's three colours to the model's.
ColorMap decoding_map(const Camera& camera);

/// Turns the `byte_inputs` into uint8 NHWC pixels in the model's colours.
Node* decode_pixels(const Camera& camera, std::span<Node* const> bytes);

/// Moves NHWC pixels into the layout of an input that has this shape.
Node* in_model_layout(Node* pixels, const Shape& shape);

/// Applies the mean and the deviation to uint8 or float pixels in the model's layout.
Node* normalize(const Preprocessing& preprocessing, Node* pixels);

/// What a camera would give, if the model's input were `sample`. Chroma is the mean of each 2x2 block.
TensorMap encode_pixels(const Camera& camera, const std::string& name, const Tensor& sample);

/// Where normalizing `pixels` and rounding them again gives the same bytes, their readers take the bytes. The
/// mean and the deviation are then in the first layer's weights and biases, and so is a swap of red and blue.
void use_pixels_as_codes(Graph& graph, std::span<Node* const> pixels);

}  // namespace intaglio::io_adapters
