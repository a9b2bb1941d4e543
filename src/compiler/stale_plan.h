#pragma once

#include "compiler/record.h"

namespace intaglio {

/// Whether the samples span quite another range than the plan has for an input, as with other preprocessing.
bool has_other_input_ranges(const CompileRecord& record, const quantize::Statistics& statistics);

/// A plan that may be for other weights or inputs shows by its result that it is stale. The record and the
/// summary are then planned again without its ranges. `before_planning` is the summary as it was at first.
void replace_stale_plan(CompileRecord& record, const CompileOptions& options, CompileSummary before_planning,
                        CompileSummary& summary);

}  // namespace intaglio
