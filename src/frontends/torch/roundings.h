// The roundings that stubs, chips and users ask for, beyond those that kernels need.
#pragma once

#include "compiler/import/imported_model.h"
#include "frontends/torch/recording.h"

namespace intaglio::training {

/// Looks through transposes to the value that carries the labels.
const Node& untransposed(const Node& value);

/// The labels by which the reader's calls take `value`.
std::vector<Label> labels_between(const Node& value, const Node& reader, const Recording& recording);

/// The ids of the values that stubs round, and of all values that those elements are moved into.
std::set<size_t> find_stubbed(const Graph& graph, const Recording& recording);

/// Marks a boundary wherever a stubbed value is read, wherever the chip rounds between two calls, and
/// before the products that the user wants rounded.
void mark_roundings(Graph& graph, const Request& request, const Placements& placements,
                    const Recording& recording);

}  // namespace intaglio::training
