#pragma once

#include "compiler/record.h"

namespace intaglio {

/// A plan that does not say which weights it is for shows by its result that it is stale. The record and the
/// summary are then planned again without its ranges. `before_planning` is the summary as it was at first.
void replace_stale_plan(CompileRecord& record, const CompileOptions& options, CompileSummary before_planning,
                        CompileSummary& summary);

}  // namespace intaglio
