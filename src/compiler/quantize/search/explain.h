#pragma once

#include "compiler/quantize/search/findings.h"
#include "compiler/quantize/search/sensitivity.h"

namespace intaglio {

/// What the plan and the statistics alone can tell.
Findings explain_plan(const Graph& graph, const quantize::Plan& plan, const quantize::Statistics& statistics,
                      const quantize::Constraints& constraints);

/// Adds each layer's errors: the one so far, which this measures on a few samples, and its own.
void explain_errors(const Graph& graph, const quantize::Plan& plan, const Judge& judge,
                    const std::map<Precision, Sensitivity>& sensitivity, Findings& findings);

}  // namespace intaglio
