#include "compiler/ops/ops.h"
#include "frontends/onnx/importer.h"
#include "frontends/onnx/importers/window.h"
#include "support/convert.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

GridSampling read_grid_sampling(const Call& call) {
  // Opset 20 dropped the "bi" from the names.
  const std::string_view mode = call.choice("mode", {"linear", "nearest", "cubic", "bilinear", "bicubic"});
  const std::string_view padding = call.choice("padding_mode", {"zeros", "border", "reflection"});
  GridSampling sampling{.align_corners = call.flag("align_corners")};
  if (mode == "nearest") sampling.mode = GridSampling::Mode::nearest;
  if (mode.ends_with("cubic")) sampling.mode = GridSampling::Mode::cubic;
  if (padding == "border") sampling.padding = GridSampling::Padding::border;
  if (padding == "reflection") sampling.padding = GridSampling::Padding::reflection;
  return sampling;
}

Results sample_grid(const Call& call) {
  Node* x = call.input(0);
  Node* grid = call.input(1);
  if (x->dtype() != DType::f32)
    refuse("it samples an image of ", x->dtype(), ". Cast the image to float first");
  if (x->rank() > 5) refuse("it has ", x->rank() - 2, " spatial axes. Use at most 3");
  require(x->rank() >= 3 && grid->rank() == x->rank() && grid->shape().back() == x->rank() - 2,
          "its grid of shape ", grid->shape(), " does not fit an input of shape ", x->shape());
  return channels_first(grid_sample(channels_last(x), grid, read_grid_sampling(call)));
}

/// The centres of `count` pixels, from -1 to 1.
std::vector<float> pixel_centres(int64_t count, bool align_corners) {
  const auto span = static_cast<float>(align_corners ? std::max<int64_t>(count - 1, 1) : count);
  std::vector<float> centres(count);
  for (int64_t i = 0; i < count; ++i) centres[i] = static_cast<float>(2 * i + 1 - count) / span;
  return centres;
}

/// The ops are pointwise: a product with a constant matrix would be quantized, and coordinates must not be.
Results affine_grid(const Call& call) {
  Node* theta = call.input(0);
  const Shape size = to_vector<int64_t>(call.constant(1, "sizes"));
  const int64_t rank = std::ssize(size) - 2;
  element_count(size);
  require((rank == 2 || rank == 3) && theta->shape() == Shape{size[0], rank, rank + 1},
          "its matrices of shape ", theta->shape(), " do not fit the size ", size);
  const auto column = [&](int64_t index) {
    Node* entries = squeeze(slice(theta, 2, index, 1), 2);
    for (int64_t axis = 0; axis < rank; ++axis) entries = unsqueeze(entries, 1);
    return entries;
  };

  Node* grid = column(rank);
  for (int64_t axis = 0; axis < rank; ++axis) {
    Shape shape(rank + 2, 1);
    shape[axis + 1] = size[axis + 2];
    const Tensor centres(shape, pixel_centres(size[axis + 2], call.flag("align_corners")));
    grid = add(grid, mul(column(rank - 1 - axis), call.graph().add_constant(centres)));
  }
  return grid;
}

Results align_regions(const Call& call) {
  const RoiSampling sampling{
      .height = call.integer("output_height", 1),
      .width = call.integer("output_width", 1),
      .samples = std::max<int64_t>(call.integer("sampling_ratio", 0), 0),
      .maximum = call.choice("mode", {"avg", "max"}) == "max",
      .half_pixel = call.opset() >= 16 && call.choice("coordinate_transformation_mode",
                                                      {"half_pixel", "output_half_pixel"}) == "half_pixel"};
  Node* regions = mul(call.input(1), call.real("spatial_scale", 1));
  return channels_first(
      roi_align(channels_last(call.input(0)), regions, cast(call.input(2), DType::i64), sampling));
}

/// Each region is the number of its image, then x1, y1, x2, y2.
Results pool_regions(const Call& call) {
  Node* regions = call.input(1);
  const Shape& bins = call.get<Shape>("pooled_shape");
  require(bins.size() == 2 && regions->rank() == 2 && regions->shape()[1] == 5, "it pools regions of ",
          regions->shape(), " to ", bins);
  Node* corners = mul(slice(regions, 1, 1, 4), call.real("spatial_scale", 1));
  Node* images = cast(squeeze(slice(regions, 1, 0, 1), 1), DType::i64);
  return channels_first(roi_align(channels_last(call.input(0)), corners, images,
                                  {.height = bins[0], .width = bins[1], .whole_pixels = true}));
}

}  // namespace

std::vector<Importer> sampling_importers() {
  return {
      {"AffineGrid", affine_grid, Runs::in_float, "constant size"},
      {"GridSample", sample_grid, Runs::in_float,
       "float images of 1 to 3 spatial axes; a point that is not finite gives 0"},
      {"MaxRoiPool", pool_regions, Runs::in_float},
      {"RoiAlign", align_regions, Runs::in_float, "a region that is not finite gives 0"},
      {"com.microsoft.GridSample", sample_grid, Runs::in_float, "as `GridSample`"},
  };
}

}  // namespace intaglio::onnx
