#pragma once

#include "compiler/lower/emitter.h"
#include "compiler/lower/fusion.h"

namespace intaglio::lower {

/// Turns a graph into steps over one arena. It never adds or removes a rounding.
Lowered lower_graph(const Graph& graph);

/// Emits the step that computes `root` from its group: at most one kernel, and an epilogue.
void emit_group(Emitter& emitter, const Node& root, const Group& group);
/// Lowers a node that is in no fused group: to a view, or to steps of its own.
void emit_node(Emitter& emitter, const Node& node);

/// Where each input of a concatenation lies in `whole`.
std::vector<View> places_of_parts(Emitter& emitter, const Node& concat, const View& whole);
/// Whether the node gives an axis another size of the same capacity, which is checked before the run.
bool only_renames_a_size(Emitter& emitter, const Node& node);

}  // namespace intaglio::lower
