#pragma once

#include "compiler/quantize/search/planner.h"

namespace intaglio {

/// As `plan_graph`. But a saved plan may be for other weights or other preprocessing, which shows in its
/// result. Its ranges then leave the pins, and the graph is planned again. `is_unsigned` says that it does
/// not name its weights.
Planned plan_without_stale_ranges(const Request& request, const ImportedModel& model, const Samples& samples,
                                  Calibrated& calibrated, bool is_unsigned, CompileSummary& summary);

}  // namespace intaglio
