#pragma once

#include "compiler/quantize/search/findings.h"
#include "compiler/quantize/search/sensitivity.h"

namespace intaglio {

/// The findings that need only the plan and the statistics, and no samples.
Findings explain_plan(const Graph& graph, const quantize::Plan& plan, const quantize::Statistics& statistics,
                      const quantize::Constraints& constraints);

/// Adds each layer's cumulative SQNR, measured here on a few samples, and its single-layer sensitivity.
void explain_errors(const Graph& graph, const quantize::Plan& plan, const Judge& judge,
                    const std::map<Precision, Sensitivity>& sensitivity, Findings& findings);

}  // namespace intaglio
