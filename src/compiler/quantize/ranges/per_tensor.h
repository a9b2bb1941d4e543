// What makes one scale for each tensor go as far as it can.
#pragma once

#include "compiler/quantize/ranges/quant_params.h"

namespace intaglio::quantize {

/// Cross-layer equalization: it rescales the channels between neighbouring layers, so that each channel fills
/// its tensor's range as well as it would fill one of its own. The graph keeps its function and its node ids,
/// and the statistics follow it. A tensor whose range the user has fixed keeps its units. Gives the ids of
/// those that need not.
std::set<size_t> equalize(Graph& graph, Statistics& statistics, const Pins& pins, bool symmetric);

/// The inputs of concatenations that should keep a scale of their own: those that something else reads too,
/// and that would lose most of their bits under the scale of the whole.
std::map<Edge, std::string> find_rescales(const Graph& graph, const Constraints& constraints,
                                          const Statistics& statistics);

}  // namespace intaglio::quantize
