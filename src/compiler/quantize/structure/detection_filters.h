// A detection filter is a threshold on scores that drops most of a head's outputs. Those take less memory as
// codes, and only the rows that pass become floats.
#pragma once

#include "compiler/quantize/structure/pins.h"

namespace intaglio::quantize {

/// Finds the edges where a detection filter compares or gathers a layer's results. Decoded boxes stay floats.
std::set<Edge> find_filter_inputs(const Graph& graph);

/// Pins the boundaries of `find_filter_inputs` to int16, in a graph that is not for a chip. In
/// int8, many classes would tie and many scores would cross the threshold.
std::vector<Pin> pins_for_filters(const Graph& graph);

}  // namespace intaglio::quantize
