// Interval arithmetic on the graph, which gives a length that is computed in each run its capacity.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::ops {

struct Bounds {
  double low;
  double high;
};

/// The range of a function's results, for integer arguments in these ranges.
Bounds bounds_of_function(Function function, Bounds a, Bounds b, Bounds c);

/// The range of an integer scalar. A bound is infinite where nothing is known.
Bounds bounds_of(const Node* scalar);

/// As `bounds_of`, but it also follows floats, and elements that are picked from whole tensors. So it bounds
/// the side of a box that was clipped to the image. It is slower, and often wider.
Bounds bounds_through_data(const Node* scalar);

}  // namespace intaglio::ops
