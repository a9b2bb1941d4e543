// A detection filter is a threshold on scores that drops most of a head's outputs. Those take less memory as
// codes, and only the rows that pass become floats.
#pragma once

#include "compiler/quantize/structure/pins.h"

namespace intaglio::quantize {

/// Finds the edges where a detection filter compares or gathers a layer's results. Decoded boxes stay floats.
std::set<Edge> find_filter_inputs(const Graph& graph);

/// Pins every boundary to int16, for a graph whose only boundaries are those of `find_filter_inputs`. In
/// int8, many classes would tie and many scores would cross the threshold.
std::vector<Pin> pins_for_filters(const Graph& graph);

}  // namespace intaglio::quantize
