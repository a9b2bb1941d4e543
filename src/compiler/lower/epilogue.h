// Writes a group's pointwise nodes as the epilogue of its step.
#pragma once

#include "compiler/lower/emitter.h"
#include "compiler/lower/fusion.h"

namespace intaglio::lower {

/// The value with its last axis contiguous or broadcast, as pointwise kernels need. It is copied if need be.
View rows_or_repeats(Emitter& emitter, const Node* value);

/// `root` is the node whose value the group stores.
/// Without a kernel, its operands may have the root's shape with some axes split.
Epilogue epilogue_of(Emitter& emitter, const Node& root, const Group& group);

}  // namespace intaglio::lower
