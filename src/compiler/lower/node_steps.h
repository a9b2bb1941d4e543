#pragma once

#include "compiler/lower/emitter.h"

namespace intaglio::lower {

/// Lowers a node that is in no fused group: to a view, or to steps of its own.
void emit_node(Emitter& emitter, const Node& node);

}  // namespace intaglio::lower
