#include <cmath>

#include "compiler/ops/indexing.h"
#include "compiler/ops/ops.h"
#include "frontends/onnx/importer.h"
#include "frontends/onnx/importers/rearrangement.h"
#include "frontends/onnx/importers/window.h"
#include "support/convert.h"
#include "support/shape.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

/// Turns ceil_mode into padding at the end. A window that would start in that padding is dropped.
Window with_ceil_mode(const Call& call, Window window) {
  for (int64_t axis = 0; call.flag("ceil_mode") && axis < window.rank(); ++axis) {
    const int64_t stride = window.strides[axis];
    const int64_t input_end = window.pads[axis] + call.input(0)->shape()[axis + 2];
    int64_t& end_pad = window.pads[window.rank() + axis];
    if (call.input(0)->type.dim(axis + 2).length != nullptr) {
      end_pad = std::min(end_pad + stride, window.extent(axis)) - 1;
      continue;
    }
    int64_t last_start = round_up(std::max<int64_t>(input_end + end_pad - window.extent(axis), 0), stride);
    if (last_start >= input_end && last_start > 0) last_start -= stride;
    end_pad = std::max<int64_t>(last_start + window.extent(axis) - input_end, 0);
  }
  return window;
}

Window pool_window(const Call& call) {
  return read_window(call, call.input(0)->shape(), call.get<Shape>("kernel_shape"));
}

/// As `tap_sources`, but a tap in the padding reads the window's first pixel, and so changes no maximum.
Shape sources_without_padding(const Window& window, const Shape& image) {
  Shape sources = tap_sources(window, image);
  const int64_t taps = element_count(window.kernel);
  for (auto start = sources.begin(); start != sources.end(); start += taps) {
    const auto first = std::find_if(start, start + taps, [](int64_t source) { return source != kOutside; });
    require(first != start + taps, "one of its windows holds only padding, and so has no index");
    std::replace(start, start + taps, kOutside, int64_t{*first});
  }
  return sources;
}

int64_t in_column_major(int64_t pixel, const Shape& image) {
  int64_t result = 0;
  for (auto size = image.rbegin(); size != image.rend(); pixel /= *size++)
    result = result * *size + pixel % *size;
  return result;
}

/// The index of each window's first maximum, counted through the flattened channels-first input.
Node* places_of_maxima(Node* x, const Window& window, bool column_major) {
  Graph& graph = *x->graph;
  const Shape image = spatial_shape(x);
  Shape output = output_shape(window, image);
  const int64_t pixels = element_count(image);
  const int64_t windows = element_count(output);
  const int64_t taps = element_count(window.kernel);
  const int64_t channels = x->shape().back();

  Shape sources = sources_without_padding(window, image);
  Node* patches = gather(reshape_items(x, {pixels, channels}), 1, sources);
  Node* best_taps = squeeze(top_indices(reshape_items(patches, {windows, taps, channels}), 2, 1, true), 2);
  Node* entries = add(best_taps, unsqueeze(mul(counting(graph, {windows}), static_cast<double>(taps)), 1));
  if (column_major) {
    for (int64_t& source : sources) source = in_column_major(source, image);
  }
  Node* places = reshape_to(gather(list(graph, sources), 0, flatten(entries)), entries->type.dims());

  Node* images = reshape_items(counting(graph, x->type.dim(0)), {1, 1});
  Node* planes = add(mul(images, static_cast<double>(channels)), counting(graph, {channels}));
  output.push_back(channels);
  return reshape_items(add(places, mul(planes, static_cast<double>(pixels))), output);
}

Results max_pool(const Call& call) {
  Window window = with_ceil_mode(call, pool_window(call));
  Node* x = with_varying_pads(call, cast(channels_last(image_of(call)), DType::f32), window, -INFINITY);
  Node* maxima = channels_first(cast(pool(x, Reduction::max, window), call.input(0)->dtype()));
  if (!call.wants_output(1)) return maxima;
  return std::vector{maxima, channels_first(places_of_maxima(x, window, call.flag("storage_order")))};
}

/// The smallest shape that a pool with these attributes turns into `shape`.
Shape unpooled_shape(const Call& call, Shape shape) {
  const Shape& kernel = call.get<Shape>("kernel_shape");
  const size_t rank = kernel.size();
  const Shape strides = call.integers("strides", Shape(rank, 1));
  const Shape pads = call.integers("pads", Shape(2 * rank));
  const auto is_sane = [](const Shape& list, size_t count) {
    return list.size() == count &&
           std::ranges::all_of(list, [](int64_t v) { return v >= 0 && v <= 1 << 20; });
  };
  require(
      shape.size() == rank + 2 && is_sane(kernel, rank) && is_sane(strides, rank) && is_sane(pads, 2 * rank),
      "its kernel, strides and pads do not fit its input of shape ", shape);
  for (size_t axis = 0; axis < rank; ++axis)
    shape[axis + 2] = (shape[axis + 2] - 1) * strides[axis] + kernel[axis] - pads[axis] - pads[rank + axis];
  return shape;
}

Results max_unpool(const Call& call) {
  Node* x = call.input(0);
  require(call.input(1)->shape() == x->shape(), "its indices have the shape ", call.input(1)->shape(),
          ", but its input has ", x->shape());
  for (int64_t axis = 1; axis < x->rank(); ++axis) require_static(*x, axis, "an image");
  Shape shape = unpooled_shape(call, x->shape());
  if (call.has_input(2)) shape = to_vector<int64_t>(call.constant(2, "output sizes"));
  require(std::ssize(shape) == x->rank() && shape[0] == x->shape()[0], "its output of shape ", shape,
          " does not fit its input of ", x->shape());
  element_count(shape);

  const std::vector<Dim> dims = Type(x->dtype(), shape).with(0, x->type.dim(0)).dims();
  Node* zeros = expand_to(filled(call.graph(), x->dtype(), {}, 0), {merged_dim(call.graph(), dims)});
  return reshape_to(scatter(zeros, 0, flatten(call.input(1)), flatten(x)), dims);
}

Results lp_pool(const Call& call) {
  const auto p = static_cast<double>(call.integer("p", 2));
  require(p > 0, "its p is ", p, ", but must be positive");
  Window window = with_ceil_mode(call, pool_window(call));
  const auto sum = [&](Node* terms) {
    terms = with_varying_pads(call, channels_last(terms), window, 0);
    return channels_first(pool(terms, Reduction::sum, window));
  };
  Node* x = image_of(call);
  if (p == 1) return sum(apply(Function::abs, {x}));
  if (p == 2) return apply(Function::sqrt, {sum(mul(x, x))});
  return apply(Function::pow, {sum(apply(Function::pow, {apply(Function::abs, {x}), p})), 1 / p});
}

/// The divisor of each window along `axis`: its number of taps, never counting padding that ceil_mode added.
std::vector<float> tap_counts(const Window& window, int64_t axis, int64_t size, int64_t outputs,
                              bool count_padding) {
  const int64_t begin = count_padding ? 0 : window.pads[axis];
  const int64_t end = window.pads[axis] + size + (count_padding ? window.pads[window.rank() + axis] : 0);
  std::vector<float> counts(outputs);
  for (int64_t output = 0; output < outputs; ++output) {
    const auto taps_before = [&](int64_t place) {
      const int64_t distance = std::max<int64_t>(place - output * window.strides[axis], 0);
      return std::min(ceil_div(distance, window.dilations[axis]), window.kernel[axis]);
    };
    counts[output] = static_cast<float>(taps_before(end) - taps_before(begin));
  }
  return counts;
}

/// As `tap_counts`, for all axes together, where some are sizes. It is the same pool of an image of ones.
Node* pooled_ones(const Call& call, const Node& x, const Window& window, Window ceiled) {
  const bool counts_padding = call.flag("count_include_pad");
  const bool is_same = read_auto_pad(call).starts_with("SAME");
  Type image = x.type.with(0, {1}).with(x.rank() - 1, {1});
  for (int64_t axis = 0; counts_padding && axis < window.rank(); ++axis) {
    const int64_t end = window.rank() + axis;
    image = image.with(axis + 1, image.dim(axis + 1) + Dim{window.pads[axis] + window.pads[end]});
    ceiled.pads[axis] = 0;
    ceiled.pads[end] = std::max<int64_t>(ceiled.pads[end] - window.pads[end], 0);
  }
  if (is_same ? counts_padding : std::ranges::max(ceiled.pads) == 0)
    return filled(call.graph(), DType::f32, {}, static_cast<double>(element_count(window.kernel)));
  Node* ones =
      with_varying_pads(call, expand_to(filled(call.graph(), DType::f32, {}, 1), image.dims()), ceiled, 0);
  return pool(ones, Reduction::sum, ceiled);
}

Results average_pool(const Call& call) {
  const Window window = pool_window(call);
  Node* x = channels_last(image_of(call));
  const Window ceiled = with_ceil_mode(call, window);
  if (call.flag("count_include_pad") && std::ranges::count(window.dilations, 1) < window.rank() &&
      !std::ranges::equal(ceiled.pads, window.pads, std::less_equal{})) {
    refuse(
        "it counts the padding of dilated windows that ceil_mode moves past the end, which ONNX's tests and "
        "ONNX Runtime do in different ways. Export it with explicit pads instead of ceil_mode");
  }
  Window sliding = ceiled;
  Node* padded = with_varying_pads(call, x, sliding, 0);
  Node* sums = pool(padded, Reduction::sum, sliding);
  if (has_sizes(x->type)) return channels_first(div(sums, pooled_ones(call, *x, window, ceiled)));
  Node* divisors = filled(call.graph(), DType::f32, {}, 1);
  for (int64_t axis = 0; axis < window.rank(); ++axis) {
    Shape shape(x->rank(), 1);
    shape[axis + 1] = sums->shape()[axis + 1];
    const auto counts =
        tap_counts(window, axis, x->shape()[axis + 1], shape[axis + 1], call.flag("count_include_pad"));
    divisors = mul(divisors, call.graph().add_constant(Tensor(shape, counts)));
  }
  const std::optional uniform = divisors->uniform_value();
  return channels_first(uniform ? div(sums, *uniform) : div(sums, divisors));
}

}  // namespace

std::vector<Importer> pool_importers() {
  return {
      {"AveragePool", average_pool, Runs::in_float,
       "1 to 3 spatial axes; not `ceil_mode`, `count_include_pad` and dilations together"},
      {"LpPool", lp_pool, Runs::in_float, "1 to 3 spatial axes"},
      {"MaxPool", max_pool, Runs::on_codes, "1 to 3 spatial axes"},
      {"MaxUnpool", max_unpool, Runs::on_codes, "constant output shape"},
  };
}

}  // namespace intaglio::onnx
