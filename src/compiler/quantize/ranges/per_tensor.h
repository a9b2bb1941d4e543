// Recovers accuracy where a target has only one scale for each tensor.
#pragma once

#include "compiler/quantize/ranges/quant_params.h"

namespace intaglio::quantize {

/// Equalization stays far from where floats overflow or lose digits, even after many layers.
inline constexpr float kLargestFactor = 1 << 12;

/// Cross-layer equalization: rescales the channels between neighbouring layers, so that each channel fills
/// its tensor's range as well as it would fill one of its own. The graph keeps its function and its node ids,
/// and the statistics are updated. A tensor whose range the user has fixed keeps its units, and a plan's
/// factors are taken as they are.
Equalized equalize(Graph& graph, Statistics& statistics, const Pins& pins, bool symmetric);

/// The inputs of concatenations that should keep a scale of their own: those that something else reads too,
/// and that would lose most of their bits under the scale of the whole.
std::map<Edge, std::string> find_rescales(const Graph& graph, const Constraints& constraints,
                                          const Statistics& statistics);

}  // namespace intaglio::quantize
