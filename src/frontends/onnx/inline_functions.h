#pragma once

#include "wire.pb.h"

namespace intaglio::onnx {

/// Replaces each call of one of the model's own functions by the function's nodes, named "call/node".
void inline_functions(wire::ModelProto& model);

}  // namespace intaglio::onnx
