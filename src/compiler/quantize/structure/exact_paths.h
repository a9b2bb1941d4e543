// The parts of a graph that no range of codes would serve.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::quantize {

/// What a value is on the way to, with no layer of the network between.
enum class Destination : uint8_t {
  ordinary,
  /// An op that can use only a small part of a range, but needs that part finely: a sigmoid, a softmax over
  /// masked logits, a comparison.
  narrow_reader,
  /// A sampling position or an index.
  coordinate,
  /// A division on the way to a coordinate, as in a camera's projection. It magnifies errors without bound.
  projection,
};

/// Each node's destination, by id. A node that is not `ordinary` reads its inputs before any rounding.
std::vector<Destination> find_destinations(const Graph& graph);

/// Whether a convolution is arithmetic on coordinates, such as a projection or the flattening of an index,
/// and no layer of the network. It stays in float.
bool transforms_coordinates(const Node& conv, Destination destination);

/// Whether a layer's results are added to points that are then projected. It stays in float too.
bool places_points(const Node& conv, Destination destination);

}  // namespace intaglio::quantize
