// The roundings that stubs and chips ask for, beyond those that kernels need.
#pragma once

#include "compiler/targets/target.h"
#include "frontends/torch/recording.h"

namespace intaglio::training {

/// Looks through transposes to the value that carries the labels.
const Node& untransposed(const Node& value);

/// The labels by which the reader's calls take `value`.
std::vector<Label> labels_between(const Node& value, const Node& reader, const Recording& recording);

/// The ids of the values that stubs round, and of all values that those elements are moved into.
std::set<size_t> find_stubbed(const Graph& graph, const Recording& recording);

/// Marks a boundary wherever a stubbed value is read, and wherever the chip rounds between two calls.
void mark_roundings(Graph& graph, const TargetDescription& target, const Placements& placements,
                    const Recording& recording);

}  // namespace intaglio::training
