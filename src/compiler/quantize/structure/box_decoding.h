#pragma once

#include "compiler/quantize/structure/pins.h"

namespace intaglio::quantize {

/// Many detectors turn their last layers' results into boxes within the model, by adding a constant grid. A
/// target that rounds between operators would round those boxes too, and 256 codes cannot hold a position in
/// an image. So these pins give int16 to all that follows the last layers, which has no multiply-adds.
/// Positions stay in float if the target has no int16 for them.
std::vector<Pin> pins_for_box_decoding(const Graph& graph);

/// The ids of the softmaxes whose codes only layers with a few results read. Such a layer takes a
/// distribution's mean, as for a box's side. In int8 the small probabilities round to zero, which shifts that
/// mean.
std::set<size_t> find_averaged_distributions(const Graph& graph, const Structure& structure);

}  // namespace intaglio::quantize
