// How much work goes into learning. It is counted in samples and multiply-adds and never in seconds, so that
// the file does not depend on the machine.
#pragma once

#include "compiler/evaluate/sample_pass.h"
#include "compiler/ir/graph.h"

namespace intaglio::quantize {

/// The steps of gradient descent, which may be none. `may_promote` tells whether wider precisions can follow.
size_t descent_steps(const Graph& graph, Effort effort, bool may_promote);

/// Fewer of the samples, if they and the graph's outputs would take too much disk.
SamplePass within_disk_budget(const Graph& graph, const SamplePass& samples);

}  // namespace intaglio::quantize
