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

/// From the attributes of a `kGridSample`.
GridSampling sampling_of(const Node& node);

Node* grid_sample(Node* x, Node* grid, const GridSampling& sampling);
Node* roi_align(Node* x, Node* regions, Node* images, const RoiSampling& sampling);

}  // namespace intaglio::ops
