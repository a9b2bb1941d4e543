// The operators of mmcv and mmdeploy that read images at places that come with the data.
#include <cmath>

#include "compiler/ops/indexing.h"
#include "compiler/ops/ops.h"
#include "frontends/onnx/importer.h"
#include "frontends/onnx/importers/axes.h"
#include "frontends/onnx/importers/float_twin.h"
#include "frontends/onnx/importers/window.h"
#include "support/convert.h"
#include "support/shape.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

Results grid_sampler(const Call& call) {
  const auto word_for = [&](std::string_view name, std::array<const char*, 3> words) {
    const int64_t number = call.integer(name, 0);
    require(number >= 0 && number < std::ssize(words), "its ", name, " is ", number, ", and not 0, 1 or 2");
    return std::string(words[number]);
  };
  FloatTwin standard(call, "GridSample");
  standard.node.attributes = {{"mode", word_for("interpolation_mode", {"linear", "nearest", "cubic"})},
                              {"padding_mode", word_for("padding_mode", {"zeros", "border", "reflection"})},
                              {"align_corners", call.integer("align_corners", 0)}};
  return standard({call.input(0), call.input(1)});
}

FloatTwin deformable_twin(const Call& call) {
  // mmdeploy may write each side's padding twice.
  const Shape& padding = call.get<Shape>("padding");
  require(padding.size() == 2 || padding.size() == 4, "its padding has ", padding.size(), " entries");
  FloatTwin standard(call, "DeformConv");
  standard.node.attributes = {
      {"strides", call.get<Shape>("stride")},
      {"pads", Shape{padding.front(), padding.back(), padding.front(), padding.back()}},
      {"dilations", call.get<Shape>("dilation")},
      {"group", call.get<int64_t>("groups")},
      {"offset_group", call.get<int64_t>("deform_groups")}};
  return standard;
}

Results deformable(const Call& call) {
  return deformable_twin(call)({call.input(0), call.input(2), call.input(1)});
}

Results modulated_deformable(const Call& call) {
  Node* biases = call.has_elements(4) ? call.input(4) : nullptr;
  return deformable_twin(call)({call.input(0), call.input(3), call.input(1), biases, call.input(2)});
}

/// Each region is the number of its image, then x1, y1, x2, y2.
Node* checked_regions(Node* regions) {
  require(regions->rank() == 2 && regions->shape()[1] == 5, "its regions have the shape ", regions->shape());
  return regions;
}

/// The result has its channels last.
Node* align(const Call& call, Node* x, Node* regions, double scale) {
  if (call.choice("mode", {"avg", "max"}) == "max" || !call.flag("pool_mode", true))
    refuse("it takes the maximum of its samples. Export the model with pool_mode='avg'");
  return roi_align(channels_last(x), mul(slice(regions, 1, 1, 4), scale),
                   cast(entry_of(regions, 1, 0), DType::i64),
                   {.height = call.get<int64_t>("output_height"),
                    .width = call.get<int64_t>("output_width"),
                    .samples = std::max<int64_t>(call.integer("sampling_ratio", 0), 0),
                    .half_pixel = call.flag("aligned", true)});
}

Results align_on_one_level(const Call& call) {
  return channels_first(
      align(call, call.input(0), checked_regions(call.input(1)), call.real("spatial_scale", 1)));
}

/// A region is read from the level that suits its size: the next one for each doubling of `finest_scale`.
Results align_on_levels(const Call& call) {
  Node* regions = checked_regions(call.input(0));
  const auto& strides = call.get<std::vector<float>>("featmap_strides");
  require(!strides.empty() && strides.size() + 1 == call.input_count(), "it has ", strides.size(),
          " strides for ", call.input_count() - 1, " levels");
  Node* sides = sub(slice(regions, 1, 3, 2), slice(regions, 1, 1, 2));
  Node* size = apply(Function::sqrt, {mul(entry_of(sides, 1, 0), entry_of(sides, 1, 1))});
  size = add(div(size, static_cast<double>(call.integer("finest_scale", 56))), 1e-6);
  Node* levels = expand_to(length_of(call.graph(), {0}), size->type.dims());
  for (int level = 1; level < std::ssize(strides); ++level)
    levels = add(levels, cast(compare(Function::less_equal, std::ldexp(1.0, level), size), DType::i64));
  if (const float factor = call.real("roi_scale_factor", -1); factor > 0) {
    Node* growth = mul(add(sides, 1.0), (factor - 1.0) / 2);
    regions = concat(
        {slice(regions, 1, 0, 1), sub(slice(regions, 1, 1, 2), growth), add(slice(regions, 1, 3, 2), growth)},
        1);
  }

  Node* all = nullptr;
  for (size_t level = 0; level < strides.size(); ++level) {
    Node* chosen = true_positions(compare(Function::equal, levels, static_cast<double>(level)));
    Node* bins = align(call, call.input(level + 1), gather(regions, 0, chosen), 1 / strides[level]);
    if (all == nullptr)
      all =
          expand_to(filled(call.graph(), DType::f32, {}, 0), bins->type.with(0, regions->type.dim(0)).dims());
    all = scatter(all, 0, expand_to(with_trailing_axes(chosen, 4), bins->type.dims()), bins);
  }
  return channels_first(all);
}

/// The inputs are values [batch, pixels, heads, depth], each level's height and width, each level's first
/// pixel, places [batch, queries, heads, levels, points, 2] from 0 to 1, and a weight for each place.
Results deformable_attention(const Call& call) {
  Node* values = call.input(0);
  const Shape sizes = to_vector<int64_t>(call.constant(1, "spatial shapes"));
  const Shape starts = to_vector<int64_t>(call.constant(2, "levels' starts"));
  const Shape& shape = call.input(4)->shape();
  require(values->rank() == 4 && shape.size() == 5 && call.input(3)->rank() == 6 && !starts.empty() &&
              std::ssize(starts) == shape[3] && sizes.size() == 2 * starts.size(),
          "its values of shape ", values->shape(), " and its weights of shape ", shape, " do not fit its ",
          counted(std::ssize(starts), "level"));
  const auto by_head = [](Node* x) { return merge_axes(move_axis(x, 2, 1), 0, 2); };
  Node* grids = sub(mul(by_head(call.input(3)), 2.0), 1.0);
  std::vector<Node*> samples;
  for (int64_t level = 0; level < shape[3]; ++level) {
    const Shape image = {sizes[2 * level], sizes[2 * level + 1]};
    Node* pixels = by_head(slice(values, 1, starts[level], element_count(image)));
    samples.push_back(
        grid_sample(split_axis(pixels, 1, {{image[0]}, {image[1]}}), entry_of(grids, 2, level), {}));
  }
  Node* weights = unsqueeze(merge_axes(by_head(call.input(4)), 2, 2), 3);
  Node* sums = squeeze(reduce(mul(concat(samples, 2), weights), 2, Reduction::sum), 2);
  return merge_axes(move_axis(split_axis(sums, 0, {values->type.dim(0), values->type.dim(2)}), 1, 2), 2, 2);
}

/// BEVDet's pooling. Each point has an index into the depths, one into the features and one into the cells.
/// The points of one cell are an interval, and those outside all intervals are padding.
Results pool_to_cells(const Call& call) {
  Graph& graph = call.graph();
  if (call.integer("output_z", 1) != 1) refuse("it pools to several heights. Export the model with one");
  const auto side = [&](std::string_view name) {
    return call.get<int64_t>(text(call.has("out_height") ? "out_" : "output_", name));
  };
  const auto indices = [&](size_t index) {
    require(call.input(index)->rank() == 1, "its input ", index, " is not a list");
    return cast(call.input(index), DType::i64);
  };
  const auto repeated = [&](int64_t value, Dim dim) { return expand_to(length_of(graph, {value}), {dim}); };
  Node* cells = indices(4);
  Node* starts = indices(5);
  Node* ends = add(starts, indices(6));
  Node* edges = concat({repeated(0, cells->type.dim(0)), repeated(0, {1})}, 0);
  edges = scatter(edges, 0, starts, repeated(1, starts->type.dim(0)), Reduction::sum);
  edges = scatter(edges, 0, ends, repeated(-1, ends->type.dim(0)), Reduction::sum);
  Node* points =
      true_positions(cast(limit(scan(edges, 0, Reduction::sum), 0, cells->type.dim(0)), DType::boolean));

  Node* features = call.input(1);
  require(features->rank() >= 2, "its features have the shape ", features->shape());
  features = gather(merge_axes(features, 0, features->rank() - 1), 0, gather(indices(3), 0, points));
  Node* depths =
      gather(merge_axes(call.input(0), 0, call.input(0)->rank()), 0, gather(indices(2), 0, points));
  Node* terms = mul(features, unsqueeze(depths, 1));
  const Shape shape = {1, side("height"), side("width"), terms->shape()[1]};
  Node* zeros =
      expand(filled(graph, DType::f32, {}, 0), {element_count(std::span(shape).first(3)), shape[3]});
  Node* targets = expand_to(unsqueeze(gather(cells, 0, points), 1), terms->type.dims());
  return reshape(scatter(zeros, 0, targets, terms, Reduction::sum), shape);
}

}  // namespace

std::vector<Importer> sampling_plugin_importers() {
  constexpr std::string_view kMean = "the mean of the samples, and not their maximum";
  return {
      {"mmcv.MMCVDeformConv2d", deformable, Runs::in_integers, "as `DeformConv`"},
      {"mmcv.MMCVModulatedDeformConv2d", modulated_deformable, Runs::in_integers, "as `DeformConv`"},
      {"mmcv.MMCVRoiAlign", align_on_one_level, Runs::in_float, kMean},
      {"mmcv.grid_sampler", grid_sampler, Runs::in_float, "as `GridSample`"},
      {"mmdeploy.MMCVDeformConv2d", deformable, Runs::in_integers, "as `DeformConv`"},
      {"mmdeploy.MMCVModulatedDeformConv2d", modulated_deformable, Runs::in_integers, "as `DeformConv`"},
      {"mmdeploy.MMCVMultiLevelRoiAlign", align_on_levels, Runs::in_float, kMean},
      {"mmdeploy.MMCVMultiScaleDeformableAttention", deformable_attention, Runs::in_float,
       "constant sizes of the levels"},
      {"mmdeploy.MMCVRoiAlign", align_on_one_level, Runs::in_float, kMean},
      {"mmdeploy.bev_pool_v2", pool_to_cells, Runs::in_float, "one height"},
      {"mmdeploy.grid_sampler", grid_sampler, Runs::in_float, "as `GridSample`"},
  };
}

}  // namespace intaglio::onnx
