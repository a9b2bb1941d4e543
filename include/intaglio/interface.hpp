// How a compiled model's inputs and outputs differ from the ONNX model's. docs/cameras.md has the layouts.
#pragma once

#include <optional>
#include <string>

#include "intaglio/preprocessing.hpp"

namespace intaglio {

enum class PixelFormat : uint8_t {
  rgb,
  bgr,
  gray,
  yuv444,
  nv12,         ///< One buffer: the rows of Y, then those of UV.
  nv12_planes,  ///< Two inputs, NAME_y and NAME_uv.
};

/// An image input that takes bytes. The model converts the colours, and applies the mean and the deviation.
struct Camera {
  /// The input's name, which may be empty if the model has one input.
  std::string input;
  PixelFormat format = PixelFormat::rgb;
  /// For yuv444 and nv12: Y runs from 16 to 235, and not from 0 to 255.
  bool is_video_range = false;
  /// For rgb, bgr and yuv444: NCHW, and not NHWC.
  bool has_channels_first = false;
  /// If set, it replaces `CompileOptions::preprocessing` for this input.
  std::optional<Preprocessing> preprocessing;
};

/// Samples for calibration are always as the ONNX model takes them.
struct Interface {
  std::vector<Camera> cameras;
  /// Runs a model of batch 1 on so many samples at once.
  int64_t batch = 1;
  /// Each entry of these inputs' batches becomes an input of its own: NAME_0, NAME_1 and so on. "*" is all.
  std::vector<std::string> separate_batch;
  /// The results of these nodes replace the outputs.
  std::vector<std::string> output_nodes;
  /// Types of node at the inputs and outputs to leave to the caller: Transpose, Reshape, Cast and Softmax,
  /// removed in this list's order. Quantize makes float inputs quantized, and Dequantize float outputs.
  std::vector<std::string> removed_types;
  /// Single nodes to remove in the same way.
  std::vector<std::string> removed_names;
};

}  // namespace intaglio
