#pragma once

#include "frontends/onnx/source_model.h"
#include "wire.pb.h"

namespace intaglio::onnx {

using Folder = std::optional<std::filesystem::path>;

SourceTensor read_tensor(const wire::TensorProto& proto, const Folder& folder);
SourceTensor read_tensor(const wire::SparseTensorProto& proto, const Folder& folder);

}  // namespace intaglio::onnx
