// The first look at the samples, before any calibration.
#pragma once

#include "compiler/quantize/calibration/sample_split.h"
#include "compiler/quantize/calibration/samples.h"

namespace intaglio {

/// Reads each sample once, and throws if one is bad. Adds to the summary's warnings and notes. It keeps only
/// a sketch of each sample in memory.
SampleSurvey survey_samples(const SamplePass& all, const Loop& loop, const Request& request,
                            const ImportedModel& model, CompileSummary& summary);

}  // namespace intaglio
