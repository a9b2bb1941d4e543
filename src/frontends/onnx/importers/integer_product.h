// The products whose results are int32, and so must be exact.
#pragma once

#include "frontends/onnx/importer.h"

namespace intaglio::onnx {

Results conv_integer(const Call& call);
Results matmul_integer(const Call& call);

}  // namespace intaglio::onnx
