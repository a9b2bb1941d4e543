// Deformable sampling: a weighted sum of samples from several images.
#pragma once

#include "compiler/ir/graph.h"
#include "numerics/sampling.h"

namespace intaglio::ops {

/// {mode, padding, align_corners}, as `kGridSample`. For each level it has three inputs: images [batch *
/// views, height, width, channels], a grid [batch, views, queries, points, 2], and weights [batch, views,
/// queries, points, groups of channels]. The result is [batch, queries, channels].
///
/// A level's sum is `fma(point's weight * tap's weight, x, sum)` over views, points and taps, in order. So a
/// point out of view adds nothing, whatever its weight. The levels' sums are added in order.
extern const Op kSampledSum;

}  // namespace intaglio::ops
