// The graphs that exports are written from.
#pragma once

#include "compiler/stages.h"

namespace intaglio::exports {

/// With marks and coded weights. A compilation with a scale for each channel is planned again, with one for
/// each tensor.
Graph qdq_graph(const Stages& stages, const ProgressCallback& progress, std::vector<std::string>& notes);

/// After cross-layer equalization, and with marks that tell the precisions, if there was a
/// plan.
Graph planned_float_graph(const Stages& stages);

}  // namespace intaglio::exports
