#pragma once

#include "compiler/ops/window.h"
#include "frontends/onnx/call.h"

namespace intaglio::onnx {

/// As `ops::conv`, but the weights and the biases need not be constants, and `window.kernel` must be set.
Node* convolve(Node* x, Node* weights, Node* biases, const ops::Window& window, int64_t groups);

/// The spatial sizes of the weights, which are input 1.
Shape read_kernel(const Call& call);

/// The biases in input `index`, or zeros if that input is absent.
Node* read_biases(const Call& call, size_t index, int64_t outputs);

}  // namespace intaglio::onnx
