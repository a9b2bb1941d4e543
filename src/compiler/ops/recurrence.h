// An LSTM or a GRU as one node, so that its work and its scales do not depend on the number of time steps.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::ops {

/// (projected inputs [time, batch, gates * width], weights [width, gates * width], biases, first state
/// [batch, states * width]) {cell, backwards}: the state after each time step, as in numerics/cells.h. All
/// are floats.
extern const Op kRecurrence;

bool has_whole_recurrences(const Graph& graph);

}  // namespace intaglio::ops
