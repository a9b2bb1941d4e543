#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::io_adapters {

/// Where normalizing `pixels` and rounding them again gives the same bytes, their readers take the bytes. The
/// mean and the deviation are then in the first layer's weights and biases, and so is a swap of red and blue.
void use_pixels_as_codes(Graph& graph, std::span<Node* const> pixels);

}  // namespace intaglio::io_adapters
