#include "compiler/ops/window.h"

#include <numeric>

#include "compiler/ops/gradients/rules.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/reduce.h"
#include "compiler/ops/sizes.h"
#include "numerics/arithmetic.h"
#include "support/convert.h"

namespace intaglio::ops {
namespace {

Type slid_type(const Node& x, const Window& window) {
  window.check();
  require(window.rank() == 0 ? x.rank() > 0 : x.rank() == window.rank() + 2, "a window of ", window.rank(),
          " dimensions does not fit an input of ", x.rank());
  Type type = x.type;
  for (int64_t axis = 0; axis < window.rank(); ++axis) {
    if (!is_size(x.type.dim(axis + 1))) require_static(x, axis + 1, "a convolution or a pool");
    type = type.with(axis + 1, window.output_dim(axis, x.type.dim(axis + 1)));
  }
  return type;
}

/// Calls `visit(pixel, sources)` for each output pixel, with each tap's input pixel, or -1 in padding.
template <class Visit>
void for_each_window(const Window& window, const Shape& input, const Shape& output, Visit visit) {
  for (int64_t axis = 0; axis < window.rank(); ++axis)
    static_cast<void>(window.output_size(axis, input[axis + 1]));
  int64_t pixel = 0;
  Shape sources;
  for_each_index(Shape(output.begin(), output.end() - 1), [&](const Shape& position) {
    sources.clear();
    for_each_index(window.kernel, [&](const Shape& tap) {
      int64_t source = window.rank() == 0 ? pixel : position[0];
      for (int64_t axis = 0; axis < window.rank() && source >= 0; ++axis) {
        const int64_t place = position[axis + 1] * window.strides[axis] + tap[axis] * window.dilations[axis] -
                              window.pads[axis];
        source = place >= 0 && place < input[axis + 1] ? source * input[axis + 1] + place : -1;
      }
      sources.push_back(source);
    });
    visit(pixel++, sources);
  });
}

Type infer_any_conv(const Node& node) {
  const Node& x = *node.input(0);
  const Shape& weights = node.input(1)->shape();
  const int64_t groups = node.integer("groups");
  const Type type = slid_type(x, Window::of(node));
  require_static(x, x.rank() - 1, "a convolution");
  require(groups > 0 && weights.front() % groups == 0 && x.shape().back() % groups == 0 &&
              weights.back() == x.shape().back() / groups,
          "its input has ", x.shape().back(), " channels, but its weights are for ", counted(groups, "group"),
          " of ", weights.back(), ", with ", weights.front(), " outputs");
  require(node.input(2)->type == Type(DType::f32, {weights.front()}), "its bias is ", node.input(2)->dtype(),
          " ", node.input(2)->shape(), ", but it has ", weights.front(), " output channels");
  return type.with(DType::f32).with(x.rank() - 1, {weights.front()});
}

Type infer_conv(const Node& node) {
  require_dtype(*node.input(0), DType::f32);
  require_dtype(*node.input(1), DType::f32);
  return infer_any_conv(node);
}

Type infer_quantized_conv(const Node& node) {
  const Node& x = *node.input(0);
  Type type = infer_any_conv(node);
  if (node.input(1)->dtype() != DType::i16 || x.dtype() != DType::i16)
    require_dtype(*node.input(1), DType::i8);
  require(holds_activations(x.dtype()) && node.input(3)->type == node.input(2)->type &&
              node.input(4)->type == Type(x.dtype(), {x.shape().back()}) && node.integer("chunk") >= 0,
          "a quantized convolution has operands of wrong types");
  return type;
}

/// `dot(patch, weights, channel)` gives one output from its im2col row, `patch`.
/// Those functions loop over pointers, since checked subscripts are slow under the sanitizers.
template <class T, class Dot>
void convolve(const Node& node, Arguments arguments, const std::vector<T>& padding, Tensor& result, Dot dot) {
  const std::vector<T> x = to_vector<T>(*arguments[0]);
  const std::vector<T> weights = to_vector<T>(*arguments[1]);
  const int64_t channels = arguments[0]->shape().back();
  const int64_t outputs = result.shape().back();
  const int64_t groups = node.integer("groups");
  const int64_t group_channels = channels / groups;
  const std::span y = result.values<float>();
  std::vector<T> patch;
  for_each_window(
      Window::of(node), arguments[0]->shape(), result.shape(), [&](int64_t pixel, const Shape& sources) {
        for (int64_t group = 0; group < groups; ++group) {
          patch.clear();
          for (const int64_t source : sources) {
            const T* values =
                (source < 0 ? padding.data() : x.data() + source * channels) + group * group_channels;
            patch.insert(patch.end(), values, values + group_channels);
          }
          for (int64_t channel = group * outputs / groups; channel < (group + 1) * outputs / groups;
               ++channel) {
            y[pixel * outputs + channel] = dot(patch, weights.data() + channel * std::ssize(patch), channel);
          }
        }
      });
}

void evaluate_conv(const Node& node, Arguments arguments, Tensor& result) {
  const std::span biases = arguments[2]->values<float>();
  const std::vector<float> zeros(arguments[0]->shape().back());
  convolve(node, arguments, zeros, result,
           [&](const std::vector<float>& patch, const float* weights, int64_t channel) {
             float sum = 0;
             for (const float *x = patch.data(), *end = x + patch.size(); x != end; ++x)
               sum = arithmetic::fma(*x, *weights++, sum);
             return sum + biases[channel];
           });
}

void evaluate_quantized_conv(const Node& node, Arguments arguments, Tensor& result) {
  const std::span biases = arguments[2]->values<float>();
  const std::span multipliers = arguments[3]->values<float>();
  const size_t chunk = node.integer("chunk") == 0 ? SIZE_MAX / 2 : node.integer("chunk");
  convolve(node, arguments, to_vector<int32_t>(*arguments[4]), result,
           [&](const std::vector<int32_t>& patch, const int32_t* weights, int64_t channel) {
             float total = 0;
             for (size_t first = 0; first < patch.size(); first += chunk) {
               // The sum has 64 bits, so that an overflow in a kernel shows as a mismatch.
               const int32_t* end = patch.data() + std::min(first + chunk, patch.size());
               total += static_cast<float>(
                   std::inner_product(patch.data() + first, end, weights + first, int64_t{0}));
             }
             return arithmetic::fma(total, multipliers[channel], biases[channel]);
           });
}

Type infer_pool(const Node& node) {
  const Node& x = *node.input(0);
  const int64_t reduction = node.integer("reduction");
  const bool takes_codes = reduction == static_cast<int64_t>(Reduction::max);
  require(takes_codes || reduction == static_cast<int64_t>(Reduction::sum), "a pool takes sums or maxima");
  if (!takes_codes || !holds_activations(x.dtype())) require_dtype(x, DType::f32);
  require(!node.integers("kernel").empty(), "a pool has no spatial axis");
  return slid_type(x, Window::of(node));
}

void evaluate_pool(const Node& node, Arguments arguments, Tensor& result) {
  const Reduction reduction = reduction_of(node);
  const std::vector<float> x = to_vector<float>(*arguments[0]);
  const int64_t channels = result.shape().back();
  std::vector<float> y(result.size(), arithmetic::start_of(reduction));
  for_each_window(Window::of(node), arguments[0]->shape(), result.shape(),
                  [&](int64_t pixel, const Shape& sources) {
                    for (const int64_t source : sources) {
                      for (int64_t channel = 0; source >= 0 && channel < channels; ++channel) {
                        float& so_far = y[pixel * channels + channel];
                        so_far = arithmetic::combine(reduction, so_far, x[source * channels + channel]);
                      }
                    }
                  });
  result = convert(Tensor(result.shape(), y), result.dtype());
}

Attributes attributes_of(const Window& window) {
  return {{"strides", window.strides}, {"dilations", window.dilations}, {"pads", window.pads}};
}

size_t moves_if_it_picks(const Node& node) { return only_picks(node) ? 1 : 0; }

}  // namespace

const Op kConv{"conv",
               infer_conv,
               evaluate_conv,
               computes,
               Axes::fixed,
               ignores_padding,
               autodiff::through_conv,
               kOwnLowering,
               {{.input = 0, .scale_axis = -1}}};
const Op kQuantizedConv{"quantized_conv", infer_quantized_conv, evaluate_quantized_conv, computes,
                        Axes::fixed,      ignores_padding,      kEstimatedGradient,      kOwnLowering};
const Op kPool{"pool",      infer_pool,      evaluate_pool,          moves_if_it_picks,
               Axes::fixed, ignores_padding, autodiff::through_pool, kOwnLowering};

Window Window::of(const Node& node) {
  Window window{.strides = node.integers("strides"),
                .dilations = node.integers("dilations"),
                .pads = node.integers("pads")};
  if (node.is(kPool)) {
    window.kernel = node.integers("kernel");
  } else {
    const Shape& weights = node.input(1)->shape();
    require(weights.size() >= 2, "its weights have the shape ", weights);
    window.kernel.assign(weights.begin() + 1, weights.end() - 1);
  }
  return window;
}

void Window::check() const {
  constexpr int64_t kLargest = 1 << 20;
  if (rank() > 3) fail(ErrorKind::unsupported, "it has ", rank(), " spatial axes; at most 3 are supported");
  const auto check_list = [&](const char* name, const Shape& values, int64_t count, int64_t lowest) {
    require(std::ssize(values) == count &&
                std::ranges::all_of(values, [&](int64_t v) { return v >= lowest && v <= kLargest; }),
            "its ", name, " are [", join(values, ", "), "], but must be ", count, " numbers from ", lowest,
            " to ", kLargest);
  };
  check_list("kernel sizes", kernel, rank(), 1);
  check_list("strides", strides, rank(), 1);
  check_list("dilations", dilations, rank(), 1);
  check_list("pads", pads, 2 * rank(), 0);
}

int64_t Window::output_size(int64_t axis, int64_t input_size) const {
  const int64_t padded = pads[axis] + input_size + pads[rank() + axis];
  require(padded >= extent(axis), "its window of ", extent(axis), " is larger than its padded input of ",
          padded, ". Check the shape of the model's input");
  return (padded - extent(axis)) / strides[axis] + 1;
}

Dim Window::output_dim(int64_t axis, Dim input) const {
  const int64_t largest = output_size(axis, input.size);
  if (input.length == nullptr) return {largest};
  const Dim places = strided(input, strides[axis] - least_input(axis), strides[axis]);
  // An input that leaves no place is refused before the run.
  return least_of(places) >= 1 ? places : calculate(Function::max, places, {1});
}

Node* conv(Node* x, Node* weights, Node* biases, const Window& window, int64_t groups) {
  Attributes attributes = attributes_of(window);
  attributes["groups"] = groups;
  return x->graph->add(kConv, {x, weights, biases}, std::move(attributes));
}

Node* pool(Node* x, Reduction reduction, const Window& window) {
  Attributes attributes = attributes_of(window);
  attributes["kernel"] = window.kernel;
  attributes["reduction"] = static_cast<int64_t>(reduction);
  return x->graph->add(kPool, {x}, std::move(attributes));
}

bool is_depthwise(const Node& conv) {
  const Shape& weights = conv.input(1)->shape();
  return weights.size() > 2 && weights.back() == 1 && weights.front() == conv.integer("groups");
}

}  // namespace intaglio::ops
