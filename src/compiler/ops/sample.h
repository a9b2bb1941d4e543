// Ops that read a channels-last image at positions that come with the data.
#pragma once

#include "compiler/ir/graph.h"
#include "numerics/sampling.h"

namespace intaglio::ops {

/// (x [batch, spatial..., channels], grid [batch, any..., coordinates]) {mode, padding, align_corners}, with
/// 1 to 3 spatial axes. As in ONNX, coordinates run from -1 to 1 and name the last spatial axis first.
extern const Op kGridSample;
/// (x [batch, height, width, channels], regions [n, 4], int64 images [n]) {height, width, samples, maximum,
/// half_pixel, whole_pixels}: [n, height, width, channels], as ONNX's RoiAlign with regions already in pixels
/// of x.
extern const Op kRoiAlign;
/// {mode, padding, align_corners}: deformable sampling, a weighted sum of grid samples from several levels.
/// Each level has three inputs: images [batch * views, height, width, channels], a grid [batch, views,
/// queries, points, 2], and weights [batch, views, queries, points, groups of channels]. The result is
/// [batch, queries, channels].
///
/// A level's sum is `fma(point's weight * tap's weight, x, sum)` over views, points and taps, in order. So a
/// point out of view adds nothing, whatever its weight. The levels' sums are added in order.
extern const Op kSampledSum;

/// Reads and checks the attributes of a `kGridSample` or a `kSampledSum`.
GridSampling sampling_of(const Node& node);

Node* grid_sample(Node* x, Node* grid, const GridSampling& sampling);
Node* roi_align(Node* x, Node* regions, Node* images, const RoiSampling& sampling);

}  // namespace intaglio::ops
