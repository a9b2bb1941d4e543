#pragma once

#include "frontends/onnx/source_model.h"

namespace intaglio::onnx {

/// ONNX Runtime's dynamic quantization finds its activations' scales in each run, which no integer kernel
/// here can follow. This turns those layers back into float ones with the same weights, so that they can be
/// calibrated. Tells whether there were any.
bool undo_dynamic_quantization(SourceGraph& graph);

}  // namespace intaglio::onnx
