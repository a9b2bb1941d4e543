// What the convolutions and pools share.
#pragma once

#include "onnx/call.h"
#include "ops/window.h"

namespace intaglio::onnx {

/// Reads strides, dilations, pads and auto_pad for a channels-first input.
ops::Window read_window(const Call& call, const Shape& input, const Shape& kernel);

/// ONNX has channels second; the primitives have them last.
Node* channels_last(Node* x);
Node* channels_first(Node* x);

}  // namespace intaglio::onnx
