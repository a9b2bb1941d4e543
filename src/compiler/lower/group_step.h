#pragma once

#include "compiler/lower/emitter.h"
#include "compiler/lower/fusion.h"

namespace intaglio::lower {

/// Emits the step that computes `root` from its group: at most one kernel, and an epilogue.
void emit_group(Emitter& emitter, const Node& root, const Group& group);

}  // namespace intaglio::lower
