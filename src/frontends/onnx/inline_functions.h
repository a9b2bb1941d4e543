#pragma once

#include <onnx/onnx_pb.h>

namespace intaglio::onnx {

/// Replaces each call of one of the model's own functions by the function's nodes, named "call/node".
void inline_functions(::onnx::ModelProto& model);

}  // namespace intaglio::onnx
