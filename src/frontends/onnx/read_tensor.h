#pragma once

#include <onnx/onnx_pb.h>

#include "frontends/onnx/source_model.h"

namespace intaglio::onnx {

using Folder = std::optional<std::filesystem::path>;

SourceTensor read_tensor(const ::onnx::TensorProto& proto, const Folder& folder);
SourceTensor read_tensor(const ::onnx::SparseTensorProto& proto, const Folder& folder);

}  // namespace intaglio::onnx
