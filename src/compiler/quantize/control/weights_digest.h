#pragma once

#include "frontends/onnx/source_model.h"

namespace intaglio::control {

/// Of what a plan's ranges depend on beside the samples: the model's stored floats.
/// It reads the ONNX model and not the graph, so that it stays the same from release to release.
std::string weights_digest(const onnx::SourceModel& model);

}  // namespace intaglio::control
