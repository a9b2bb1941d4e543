// A detection filter drops most of a head's outputs. As codes they take less memory, and only the rows that
// it keeps become floats.
#pragma once

#include "compiler/quantize/structure/pins.h"

namespace intaglio::quantize {

/// Boundaries wherever a filter compares or gathers what a layer gives. Decoded boxes and the like stay
/// floats.
std::set<Edge> find_filter_inputs(const Graph& graph);

/// For a graph with only those boundaries. In int8, many classes would tie and many scores cross the
/// threshold.
std::vector<Pin> pins_for_filters(const Graph& graph);

}  // namespace intaglio::quantize
