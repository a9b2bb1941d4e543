// Ops that take an index for each element. Indices are int64, count from the end if negative, and are checked
// in every run.
#pragma once

#include <optional>

#include "compiler/ir/graph.h"

namespace intaglio::ops {

/// (data, indices) {axis}. The result has the shape of the indices. The data differs from it only in that
/// axis, and where it has size 1 and repeats.
extern const Op kGatherElements;
/// (data, updates, indices) {axis, reduction}. Indices have the shape of the updates, which differs from the
/// data's only in that axis. With a reduction of -1 the last update of an element wins.
extern const Op kScatter;
/// (indices, size): the indices made non-negative, for an axis whose length is the int64 scalar `size`.
extern const Op kWrapIndices;

Node* gather_elements(Node* data, int64_t axis, Node* indices);
Node* scatter(Node* data, int64_t axis, Node* indices, Node* updates,
              std::optional<Reduction> reduction = {});
Node* wrap_indices(Node* indices, Node* size);

}  // namespace intaglio::ops
