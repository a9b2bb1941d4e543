// Shape arithmetic where some sizes are known only in a run. A shape is taken apart into scalars, so that the
// sizes that are static still fold to constants, and each of the others has a known bound.
#pragma once

#include "compiler/ops/bounds.h"

namespace intaglio::ops {

/// Element `index` of a static tensor, traced back as far as possible through the ops that made it.
Node* scalar_at(Node* tensor, int64_t index);

/// A list of the scalars, of which there is at least one.
Node* list_of(const std::vector<Node*>& scalars);

/// Whether the value is static and small enough to be a shape or a size.
bool is_short_list(const Node& node);

/// The same short list, with each element traced.
Node* traced(Node* tensor);

}  // namespace intaglio::ops
