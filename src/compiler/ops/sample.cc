#include "compiler/ops/sample.h"

#include "compiler/ops/bounded.h"
#include "compiler/ops/gradients/rules.h"
#include "compiler/ops/indexing.h"
#include "numerics/arithmetic.h"
#include "support/limits.h"

namespace intaglio::ops {
namespace {

std::vector<ImageAxis> image_axes(const Tensor& x) {
  const Shape strides = dense_strides(x.shape());
  std::vector<ImageAxis> axes;
  for (size_t axis = 1; axis + 1 < strides.size(); ++axis) axes.push_back({x.shape()[axis], strides[axis]});
  return axes;
}

Type infer_grid_sample(const Node& node) {
  const Node& x = *node.input(0);
  const Node& grid = *node.input(1);
  require_dtype(x, DType::f32);
  require_dtype(grid, DType::f32);
  require(x.rank() >= 3 && x.rank() <= 5 && grid.rank() >= 2 && grid.type.dim(0) == x.type.dim(0) &&
              grid.type.dim(grid.rank() - 1) == Dim{x.rank() - 2},
          "a grid of ", grid.shape(), " does not fit its image");
  sampling_of(node);
  return grid.type.with(grid.rank() - 1, x.type.dim(x.rank() - 1));
}

void evaluate_grid_sample(const Node& node, Arguments arguments, Tensor& result) {
  const GridSampling sampling = sampling_of(node);
  const std::vector<ImageAxis> axes = image_axes(*arguments[0]);
  const int64_t channels = result.shape().back();
  const int64_t image_size = split_at(arguments[0]->shape(), 0).inner;
  const int64_t result_size = split_at(result.shape(), 0).inner;
  const std::span x = arguments[0]->values<float>();
  const std::span y = result.values<float>();
  Taps taps;
  for (int64_t i = 0; i < result.size(); ++i) {
    if (i % channels == 0)
      grid_taps(sampling, axes, &arguments[1]->values<float>()[i / channels * std::ssize(axes)], taps);
    for (int64_t tap = 0; tap < taps.count; ++tap) {
      y[i] = arithmetic::fma(taps.weights[tap],
                             x[i / result_size * image_size + taps.offsets[tap] + i % channels], y[i]);
    }
  }
}

Type infer_roi_align(const Node& node) {
  const Node& x = *node.input(0);
  const Type& images = node.input(2)->type;
  require_dtype(x, DType::f32);
  require_dtype(*node.input(2), DType::i64);
  require(x.rank() == 4 && images.rank() == 1 &&
              node.input(1)->type == Type::of(DType::f32, {images.dim(0), {4}}),
          "regions of ", node.input(1)->shape(), " and images of ", images.shape(), " do not fit");
  require(node.integer("samples") >= 0, "a negative number of samples");
  if (node.integer("samples") > kMostBinSamples) {
    fail(ErrorKind::unsupported, "a sampling_ratio of ", node.integer("samples"), " is over the limit of ",
         kMostBinSamples, ". Use 0, which takes one sample for each pixel");
  }
  return Type::of(DType::f32,
                  {images.dim(0), {node.integer("height")}, {node.integer("width")}, x.type.dim(3)});
}

void evaluate_roi_align(const Node& node, Arguments arguments, Tensor& result) {
  const RoiSampling sampling{node.integer("height"),          node.integer("width"),
                             node.integer("samples"),         node.integer("maximum") != 0,
                             node.integer("half_pixel") != 0, node.integer("whole_pixels") != 0};
  const std::vector<ImageAxis> axes = image_axes(*arguments[0]);
  const AxisSplit images = split_at(arguments[0]->shape(), 0);
  const int64_t channels = result.shape().back();
  int64_t next = 0;
  for_each_index({result.shape()[0], sampling.height, sampling.width}, [&](const Shape& bin) {
    const int64_t image = checked_index(arguments[2]->values<int64_t>()[bin[0]], images.size);
    pool_roi_bin(sampling, arguments[0]->values<float>().data() + image * images.inner, axes[0], axes[1],
                 &arguments[1]->values<float>()[4 * bin[0]], bin[1], bin[2],
                 result.values<float>().subspan(channels * next++, channels));
  });
}

std::optional<Neutral> positions_at_zero(const Node& /*node*/, size_t input) {
  return input > 0 ? std::optional(Neutral()) : std::nullopt;
}

Op sampling_op(std::string_view name, Op::Infer infer, Op::Evaluate evaluate, Gradient gradient) {
  const Lowering lowering{.is_direct = true, .inputs_with_rows = 2};
  return {name, infer, evaluate, computes, Axes::fixed, positions_at_zero, gradient, lowering};
}

}  // namespace

const Op kGridSample =
    sampling_op("grid_sample", infer_grid_sample, evaluate_grid_sample, autodiff::through_grid_sample);
const Op kRoiAlign = sampling_op("roi_align", infer_roi_align, evaluate_roi_align, kEstimatedGradient);

GridSampling sampling_of(const Node& node) {
  require(
      static_cast<uint64_t>(node.integer("mode")) < 3 && static_cast<uint64_t>(node.integer("padding")) < 3,
      "an unknown sampling");
  return {static_cast<GridSampling::Mode>(node.integer("mode")),
          static_cast<GridSampling::Padding>(node.integer("padding")), node.integer("align_corners") != 0};
}

Node* grid_sample(Node* x, Node* grid, const GridSampling& sampling) {
  std::vector inputs = {x, grid};
  conform_together(inputs, 0);
  return x->graph->add(kGridSample, inputs,
                       {{"mode", static_cast<int64_t>(sampling.mode)},
                        {"padding", static_cast<int64_t>(sampling.padding)},
                        {"align_corners", int64_t{sampling.align_corners}}});
}

Node* roi_align(Node* x, Node* regions, Node* images, const RoiSampling& sampling) {
  std::vector inputs = {x, regions, images};
  conform_together(std::span(inputs).subspan(1), 0);
  return x->graph->add(kRoiAlign, inputs,
                       {{"height", sampling.height},
                        {"width", sampling.width},
                        {"samples", sampling.samples},
                        {"maximum", int64_t{sampling.maximum}},
                        {"half_pixel", int64_t{sampling.half_pixel}},
                        {"whole_pixels", int64_t{sampling.whole_pixels}}});
}

}  // namespace intaglio::ops
