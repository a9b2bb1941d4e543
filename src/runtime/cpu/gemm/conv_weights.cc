#include "runtime/cpu/gemm/conv_weights.h"

#include <numeric>

#include "numerics/quantized_type.h"
#include "numerics/small_pairs.h"
#include "runtime/cpu/kernels/registry.h"

namespace intaglio::runtime {

/// The time to quantize one vector of results, where a product takes one cycle.
constexpr double kRoundingCycles = 4;

ConvWeights::ConvWeights(const Preparation& preparation, const steps::Grouped& kind) {
  const View& input = preparation.input(0);
  const Shape& shape = preparation.input(1).shape;
  const int64_t outputs = shape.front();
  const int64_t channels = input.shape.back();

  kernel.assign(shape.begin() + 1, shape.end() - 1);
  groups = kind.groups;
  group_inputs = shape.back();
  group_outputs = outputs / groups;
  const bool is_like_input =
      input.dtype == DType::f32 || (input.dtype == DType::i16 && preparation.input(1).dtype == DType::i16);
  weight_type = is_like_input ? input.dtype : DType::i8;
  data = preparation.constant(1, weight_type, shape);
  biases = preparation.constant<float>(2, {outputs});
  multipliers = preparation.constant<float>(3, {outputs});
  zero_points = preparation.constant(4, input.dtype, {channels});
  if (input.dtype == DType::f32) return;

  const double largest_product =
      1.0 * codes_of(input.dtype).largest_magnitude() * codes_of(weight_type).largest_magnitude();
  largest_result = 0;
  for (int64_t channel = 0; channel < outputs; ++channel) {
    const double largest =
        largest_product * depth() * std::fabs(multipliers[channel]) + std::fabs(biases[channel]);
    largest_result = std::isnan(largest) ? INFINITY : std::max(largest_result, largest);
  }
}

void ConvWeights::merge_narrow_groups() {
  if (weight_type == DType::f32 || chunk != 0 || group_outputs == 0) return;
  int64_t together = std::max<int64_t>(kernels::kColumnBlock / group_outputs, 1);
  while (groups % together != 0) --together;
  if (together == 1) return;

  const int64_t tap_bytes = group_inputs * size_of(weight_type);
  const int64_t taps = element_count(kernel);
  merged_weights_ = AlignedBuffer(groups * group_outputs * taps * together * tap_bytes);
  for (int64_t index = 0; index < groups * group_outputs * taps; ++index) {
    const int64_t member = index / taps / group_outputs % together;
    std::copy_n(data + index * tap_bytes, tap_bytes,
                merged_weights_.data() + (index * together + member) * tap_bytes);
  }
  data = merged_weights_.data();
  groups /= together;
  group_inputs *= together;
  group_outputs *= together;
}

bool ConvWeights::has_small_pairs() const {
  // The pairs are checked in blocks of a fixed size, which the C++ compiler vectorizes.
  constexpr int64_t kBlock = 16;
  std::array<int16_t, kBlock> largest{};
  const auto note = [](int16_t& most, const int8_t* pair) {
    const auto sum = static_cast<int16_t>(pair[0] + pair[1]);
    most = std::max(most, std::max<int16_t>(sum, -sum));
  };
  const int64_t count = depth();
  for (int64_t output = 0; output < groups * group_outputs; ++output) {
    const int8_t* row = reinterpret_cast<const int8_t*>(data) + output * count;
    int64_t k = 0;
    for (; k + kBlock < count; k += kBlock) {
      for (int64_t i = 0; i < kBlock; ++i) note(largest[i], row + k + i);
    }
    for (; k + 1 < count; ++k) note(largest[k % kBlock], row + k);
  }
  for (int64_t i = 0; i < kBlock; i += pair_spacing(group_inputs)) {
    if (largest[i] > kLargestPair) return false;
  }
  return true;
}

bool ConvWeights::suits(const kernels::Product& candidate) const {
  if (candidate.largest_weight < INT16_MAX && weight_type == DType::i16) {
    const std::span all(reinterpret_cast<const int16_t*>(data), groups * group_outputs * depth());
    if (std::ranges::any_of(all, [&](int16_t weight) { return weight > candidate.largest_weight; }))
      return false;
  }
  return !candidate.needs_small_pairs || has_small_pairs();
}

void ConvWeights::choose_product(const Preparation& preparation) {
  const DType input = preparation.input(0).dtype;
  product = &kernels::choose_product(preparation.kernels, input, weight_type, true, 0);
  if (!*preparation.cache.get("suits", {}, [&] { return suits(*product); }))
    product = &kernels::choose_product(preparation.kernels, input, weight_type);
}

double ConvWeights::product_cycles(const Window& window, int64_t joined, int64_t lanes_each) const {
  // With one vector of weights, the CPU waits for its loads of patches.
  constexpr double kWithOneVector = 1.3;
  const WindowAxis& width = window.width;
  const bool is_dilated = width.dilation != 1;
  const int64_t stretches = window.taps() / (is_dilated ? 1 : width.kernel);
  const int64_t stretch_elements = (is_dilated ? 1 : width.reach(joined)) * group_inputs;
  const int64_t words = stretches * ceil_div(stretch_elements, lanes_each * product->tile_depth);
  const int64_t vectors = ceil_div(group_outputs * joined * lanes_each, product->tile_columns);
  return (product->cost == 1 && vectors == 1 ? kWithOneVector : 1) * vectors * product->cost * words;
}

double ConvWeights::cycles_if_joined(const Window& window, int64_t joined) const {
  const WindowAxis& width = window.width;
  const bool can_join = chunk == 0 && width.dilation == 1 && width.kernel >= width.stride && width.output > 0;
  if (joined > 1 && (!can_join || width.output % joined != 0)) return INFINITY;
  // A pointwise layer reads its input in place, unless it joins pixels.
  const double staging = joined > 1 && window.is_pointwise()
                             ? 2.0 * group_inputs / product->tile_depth / product->tile_columns
                             : 0;
  const double rounding = kRoundingCycles * ceil_div(joined * group_outputs, product->tile_columns);
  return (product_cycles(window, joined, 1) + rounding) / joined + staging;
}

double ConvWeights::cycles_if_shared(const Window& window, int64_t lanes_each) const {
  // A narrow product's results pass through memory on their way to the epilogue.
  constexpr double kThroughMemory = 5;
  const int64_t vectors = group_outputs * lanes_each / product->tile_columns;
  if (lanes_each == 1 || (vectors != 1 && vectors != 3)) return INFINITY;
  const double adding_lanes = 2 * (1 - 1.0 / lanes_each) * vectors;
  return product_cycles(window, 1, lanes_each) + adding_lanes +
         (kRoundingCycles + kThroughMemory) * group_outputs / product->tile_columns;
}

void ConvWeights::fill_lanes(const Window& window, const kernels::Kernels& kernels) {
  if (weight_type == DType::f32 || groups != 1 || group_outputs == 0 || group_inputs == 0) return;
  double least = cycles_if_joined(window, 1);
  for (int64_t joined = 2; joined * group_outputs <= product->panel_columns; ++joined) {
    // Joining makes the weights larger, so it must gain at least a twentieth.
    if (const double cycles = cycles_if_joined(window, joined); 1.05 * cycles < least)
      std::tie(least, pixels) = std::pair(cycles, joined);
  }
  const kernels::Product* narrow = kernels::narrow_form(kernels, *product);
  const int64_t lanes_each = product->tile_columns / std::gcd(group_outputs, product->tile_columns);
  if (narrow != nullptr && cycles_if_shared(window, lanes_each) < least)
    std::tie(product, share, pixels) = std::tuple(narrow, lanes_each, 1);
}

void ConvWeights::join_pixels(Window& window) {
  WindowAxis& width = window.width;
  if (pixels == 1) return;

  const int64_t tap_bytes = group_inputs * size_of(weight_type);
  const int64_t lines = group_outputs * window.depth.kernel * window.height.kernel;
  const int64_t reach = width.reach(pixels);
  AlignedBuffer joined(pixels * lines * reach * tap_bytes);
  for (int64_t pixel = 0; pixel < pixels; ++pixel) {
    for (int64_t line = 0; line < lines; ++line) {
      std::copy_n(data + line * width.kernel * tap_bytes, width.kernel * tap_bytes,
                  joined.data() + ((pixel * lines + line) * reach + pixel * width.stride) * tap_bytes);
    }
  }
  data = (merged_weights_ = std::move(joined)).data();
  kernel.back() = width.kernel = reach;
  width.output /= pixels;
  width.stride *= pixels;
  group_outputs *= pixels;
}

}  // namespace intaglio::runtime
