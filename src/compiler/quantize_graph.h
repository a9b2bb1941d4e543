// The pipeline from a float graph to a quantized one.
#pragma once

#include "compiler/record.h"
#include "compiler/sample_pass.h"
#include "quantize/pins.h"

namespace intaglio {

/// Replaces the record's graph, and fills in its findings, its files and the summary. It needs samples, saved
/// statistics or both.
void quantize_graph(CompileRecord& record, const SampleSet* samples,
                    std::optional<quantize::Statistics> saved, quantize::Pins pins,
                    const CompileOptions& options, CompileSummary& summary);

}  // namespace intaglio
