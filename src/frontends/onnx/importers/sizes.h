// Inputs that hold sizes. They are constants, or follow from the lengths of bounded dimensions.
#pragma once

#include "frontends/onnx/call.h"

namespace intaglio::onnx {

/// The elements of an input of integers, as int64 scalars.
std::vector<Node*> scalars_of(const Call& call, size_t index);

/// The value of an int64 scalar, if it is constant. Unlike `Node::uniform_value`, it is exact beyond 2^53.
std::optional<int64_t> known_value(const Node* scalar);

/// The dimension whose size is `scalar`, which came from input `index`. Refuses one that has no bound.
Dim dim_of(const Call& call, size_t index, Node* scalar);
std::vector<Dim> dims_of(const Call& call, size_t index);

/// The dimensions from axis `first` up to, but not including, axis `end`.
std::vector<Dim> dims_between(const Node& value, int64_t first, int64_t end);

}  // namespace intaglio::onnx
