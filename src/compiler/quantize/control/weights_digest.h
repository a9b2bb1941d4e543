#pragma once

#include "frontends/onnx/source_model.h"

namespace intaglio::control {

/// Hashes the model's stored floats, which a plan's ranges depend on beside the samples. It reads the ONNX
/// model and not the graph, so that the digest stays the same from release to release.
std::string weights_digest(const onnx::SourceModel& model);

}  // namespace intaglio::control
