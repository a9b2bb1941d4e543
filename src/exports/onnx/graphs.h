// The graphs that exports are written from.
#pragma once

#include "compiler/stages.h"
#include "exports/onnx/marks.h"

namespace intaglio::exports {

/// The graph with marks and quantized weights. A compilation with per-channel activation scales is planned
/// again with per-tensor ones.
Graph qdq_graph(const Stages& stages, const ProgressCallback& progress, std::vector<std::string>& notes);

/// The float graph. If there was a plan, it is after cross-layer equalization, and marks tell the scales.
Graph planned_float_graph(const Stages& stages, Weights weights);

}  // namespace intaglio::exports
