// How strongly a layer with constant weights reads and writes each channel.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::quantize {

/// For each input channel, the sum of the squares of the weights that read it.
std::vector<double> energies_by_input(const Node& layer);
/// For each output channel, the sum of the squares of the weights that compute it.
std::vector<double> energies_by_output(const Node& layer);

}  // namespace intaglio::quantize
