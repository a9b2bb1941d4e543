// Looks for signs that the calibration samples are not what the model will meet in use.
#pragma once

#include "compiler/record.h"
#include "compiler/sample_pass.h"

namespace intaglio {

/// Reads each sample once, and throws if one is bad. Adds to the summary's warnings and notes. Its memory
/// does not depend on the number of samples.
void check_samples(const SamplePass& all, const CompileRecord& record, CompileSummary& summary);

}  // namespace intaglio
