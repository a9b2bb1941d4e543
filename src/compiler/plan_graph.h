// From a float graph and its statistics to a plan.
#pragma once

#include "compiler/record.h"
#include "compiler/sample_pass.h"

namespace intaglio {

/// Plans the record's float graph, and fills in the summary's errors. The options and the pixel inputs are
/// the record's own, except for an export. Without samples nothing is searched or measured.
Planned plan_graph(const CompileRecord& record, quantize::Statistics statistics,
                   const CompileOptions& options, const std::map<std::string, Preprocessing>& pixel_inputs,
                   CompileSummary& summary);

}  // namespace intaglio
