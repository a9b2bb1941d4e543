// The pipeline from a float graph to a quantized one.
#pragma once

#include "compiler/record.h"
#include "compiler/sample_pass.h"

namespace intaglio {

/// Replaces the record's graph, and fills in its findings and the summary.
void quantize_graph(CompileRecord& record, const SampleSet& samples, const CompileOptions& options,
                    CompileSummary& summary);

}  // namespace intaglio
