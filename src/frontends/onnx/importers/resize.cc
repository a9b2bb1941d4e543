#include <cmath>

#include "compiler/ops/indexing.h"
#include "compiler/ops/ops.h"
#include "frontends/onnx/importer.h"
#include "frontends/onnx/importers/interpolation.h"
#include "frontends/onnx/importers/rearrangement.h"
#include "frontends/onnx/importers/sizes.h"
#include "support/convert.h"
#include "support/limits.h"
#include "support/shape.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

template <class T>
std::vector<T> values_of(const Call& call, size_t index, std::string_view role) {
  return call.has_elements(index) ? to_vector<T>(call.constant(index, role)) : std::vector<T>{};
}

void scale_axes(const Call& call, std::vector<ResizedAxis>& axes, const std::vector<float>& scales,
                const Interpolation& interpolation) {
  require(scales.size() == axes.size(), "it has ", scales.size(), " scales for ", axes.size(), " axes");
  for (size_t i = 0; i < axes.size(); ++i) {
    require(scales[i] > 0 && scales[i] <= 0x1p20F, "its scale ", scales[i], " is out of range");
    const float size = static_cast<float>(axes[i].input) * scales[i];
    axes[i].scale = scales[i];
    axes[i].output = static_cast<int64_t>(size);
    if (Node* length = call.input(0)->type.dim(axes[i].axis).length; length != nullptr && scales[i] != 1) {
      Node* scaled = cast(mul(cast(length, DType::f32), scales[i]), DType::i64);
      axes[i].varying_output = bounded_dim(scaled, axes[i].output);
    }
    const float fraction =
        axes[i].varying_output ? scales[i] - std::floor(scales[i]) : size - std::floor(size);
    if (interpolation.coordinates == "align_corners" && fraction > 1e-3F) {
      refuse("it aligns corners at the fractional size ", size,
             ", which ONNX's reference and ONNX Runtime read in different ways. Export it with sizes instead "
             "of scales");
    }
  }
}

/// Gives the capacities.
Shape read_sizes(const Call& call, std::vector<ResizedAxis>& axes, std::string_view policy) {
  const std::vector<Dim> dims = dims_of(call, 3);
  require(dims.size() == axes.size(), "it has ", dims.size(), " sizes for ", axes.size(), " axes");
  Shape sizes;
  for (size_t i = 0; i < axes.size(); ++i) {
    const Dim own = call.input(0)->type.dim(axes[i].axis);
    const bool varies = own.length != nullptr || dims[i].length != nullptr;
    if (varies && policy != "stretch")
      refuse("it keeps the ratio of axes whose lengths vary. Export it with the policy 'stretch'");
    if (dims[i].length != own.length) axes[i].varying_output = dims[i];
    sizes.push_back(varies && !axes[i].varying_output ? own.size : dims[i].size);
  }
  return sizes;
}

void size_axes(std::vector<ResizedAxis>& axes, const Shape& sizes, std::string_view policy) {
  element_count(sizes);
  for (size_t i = 0; i < axes.size(); ++i) {
    axes[i].output = sizes[i];
    axes[i].has_exact_ratio = policy == "stretch";
    axes[i].scale = axes[i].input == 0 ? 1 : static_cast<float>(sizes[i]) / static_cast<float>(axes[i].input);
  }
  if (policy == "stretch") return;
  const auto [least, most] = std::ranges::minmax(axes, {}, &ResizedAxis::scale);
  for (ResizedAxis& axis : axes) {
    axis.scale = policy == "not_larger" ? least.scale : most.scale;
    axis.output = std::lround(axis.scale * static_cast<float>(axis.input));
  }
}

/// Where a crop reaches outside the input, the result is `value`.
Node* extrapolate(Node* x, const Interpolation& interpolation, const ResizedAxis& axis, float value) {
  Shape picks = iota(axis.output);
  for (int64_t& pick : picks) {
    const float position = source_position(interpolation, axis, pick);
    if (!(position >= 0 && position <= static_cast<float>(axis.input - 1))) pick = kOutside;
  }
  return gather_or_fill(x, axis.axis, picks, value);
}

Node* resize_axes(const Call& call, const Interpolation& interpolation, std::vector<ResizedAxis> axes) {
  const DType dtype = call.input(0)->dtype();
  // The size limit is checked before the index tables are built, since those are as long as the output axes.
  Shape result = call.input(0)->shape();
  for (const ResizedAxis& axis : axes) result[axis.axis] = axis.output;
  for (int64_t& size : result) size = std::max<int64_t>(size, 1);
  checked_byte_size(dtype, result);
  const bool blends_integers = interpolation.mode != "nearest" && dtype != DType::f32;
  Node* x = blends_integers ? cast(call.input(0), DType::f32) : call.input(0);
  // Axes that shrink go first, outermost first, and axes that grow follow, outermost last. The pass along the
  // innermost axis, whose rows are the shortest, then moves the least data.
  std::ranges::sort(axes, {}, [](const ResizedAxis& axis) {
    return std::pair(axis.scale > 1, axis.scale > 1 ? -axis.axis : axis.axis);
  });
  for (const ResizedAxis& axis : axes) {
    if (axis.varying_output) {
      x = interpolate(x, interpolation,
                      VaryingAxis{axis.axis, x->type.dim(axis.axis), *axis.varying_output,
                                  axis.has_exact_ratio ? std::nullopt : std::optional(axis.scale)});
      continue;
    }
    if (axis.scale == 1 && axis.start == 0 && axis.end == 1) continue;
    require(axis.input > 0, "it resizes an empty axis");
    x = interpolate(x, interpolation, axis);
  }
  for (const ResizedAxis& axis : axes) {
    if (axis.start != 0 || axis.end != 1)
      x = extrapolate(x, interpolation, axis, call.real("extrapolation_value", 0));
  }
  return blends_integers ? cast(apply(Function::round, {x}), dtype) : x;
}

std::vector<ResizedAxis> axes_of(const Call& call) {
  const Node& x = *call.input(0);
  std::vector<ResizedAxis> axes;
  for (const int64_t listed : call.integers("axes", iota(x.rank()))) {
    const int64_t axis = checked_axis(listed, x.rank());
    axes.push_back({axis, x.shape()[axis]});
  }
  require(!axes.empty(), "it has no axis to resize");
  return axes;
}

Results upsample(const Call& call) {
  // Opset 10 does not say which entry is nearest when shrinking; ONNX Runtime rounds up.
  Interpolation interpolation{call.choice("mode", {"nearest", "linear", "bilinear"}), "asymmetric",
                              "ceil_if_shrinking"};
  if (interpolation.mode == "bilinear") interpolation.mode = "linear";
  std::vector<ResizedAxis> axes = axes_of(call);
  scale_axes(
      call, axes,
      call.has("scales") ? call.get<std::vector<float>>("scales") : values_of<float>(call, 1, "scales"),
      interpolation);
  return resize_axes(call, interpolation, axes);
}

Results resize(const Call& call) {
  if (call.opset() < 11) return upsample(call);
  const Interpolation interpolation{
      .mode = call.choice("mode", {"nearest", "linear", "cubic"}),
      .coordinates = call.choice("coordinate_transformation_mode",
                                 {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                                  "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"}),
      .rounding = call.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}),
      .cubic_coefficient = call.real("cubic_coeff_a", -0.75F),
      .excludes_outside = call.flag("exclude_outside"),
      .antialias = call.flag("antialias")};

  std::vector<ResizedAxis> axes = axes_of(call);
  if (call.has_elements(3)) {
    const std::string_view policy =
        call.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
    size_axes(axes, read_sizes(call, axes, policy), policy);
  } else {
    scale_axes(call, axes, values_of<float>(call, 2, "scales"), interpolation);
  }
  if (interpolation.coordinates == "tf_crop_and_resize") {
    const std::vector<float> region = values_of<float>(call, 1, "region of interest");
    require(region.size() == 2 * axes.size(), "its region of interest has ", region.size(), " numbers for ",
            axes.size(), " axes");
    for (size_t i = 0; i < axes.size(); ++i)
      std::tie(axes[i].start, axes[i].end) = std::pair(region[i], region[axes.size() + i]);
  }
  return resize_axes(call, interpolation, axes);
}

}  // namespace

std::vector<Importer> resize_importers() {
  return {
      {"Resize", resize, Runs::in_float, "nearest moves codes; `align_corners` needs a whole output size"},
      {"Upsample", upsample, Runs::in_float, "nearest moves codes"},
  };
}

}  // namespace intaglio::onnx
