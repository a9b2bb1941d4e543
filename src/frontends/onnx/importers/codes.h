// Maps ONNX's quantized tensors to the IR's codes. Codes are uint8 or int16, so int8 and uint16 are shifted.
#pragma once

#include "frontends/onnx/call.h"

namespace intaglio::onnx {

/// value = (integer - zero_points) * scales. Both broadcast to the tensor, and the zero points have its type.
struct Scales {
  Node* scales;
  Node* zero_points;
};

/// Input `index`, which has one value or one for each entry of `axis`, in a shape that broadcasts to `x`. An
/// input with several axes must broadcast as it is.
Node* along_axis(const Call& call, size_t index, const Node& x, int64_t axis);

/// As `along_axis`, and zero if the input is absent.
Node* zero_points_along(const Call& call, size_t index, const Node& x, int64_t axis, DType dtype);

Node* quantize(Node* x, const Scales& scales);
Node* dequantize(Node* integers, const Scales& scales);

}  // namespace intaglio::onnx
