// The roundings that stubs and chips ask for, beyond those that kernels need.
#pragma once

#include "compiler/targets/target.h"
#include "frontends/torch/recording.h"

namespace intaglio::training {

/// Before any transposes, which is where labels are.
const Node& untransposed(const Node& value);

/// The labels by which the reader's calls take `value`.
std::vector<Label> labels_between(const Node& value, const Node& reader, const Recording& recording);

/// The values that stubs round, and all that their elements are moved into.
std::set<size_t> find_stubbed(const Graph& graph, const Recording& recording);

/// Marks a boundary wherever a stubbed value is read, and wherever the chip rounds between two calls.
void mark_roundings(Graph& graph, const TargetDescription& target, const Placements& placements,
                    const Recording& recording);

}  // namespace intaglio::training
