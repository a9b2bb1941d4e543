#include "runtime/cpu/gemm/conv_weights.h"

#include <numeric>

#include "numerics/small_pairs.h"
#include "runtime/cpu/kernels/registry.h"

namespace intaglio::runtime {

Filter::Filter(const Preparation& preparation) {
  const View& input = preparation.input(0);
  const View& output = preparation.step.output;
  const Shape& shape = preparation.input(1).shape;
  require(shape.size() >= 2 && !input.shape.empty() && !output.shape.empty(),
          "its weights have a wrong rank");
  const int64_t outputs = shape.front();
  const int64_t channels = input.shape.back();

  kernel.assign(shape.begin() + 1, shape.end() - 1);
  groups = preparation.parameter("groups", 1, std::max<int64_t>(channels, 1));
  group_inputs = shape.back();
  group_outputs = outputs / groups;
  require(channels % groups == 0 && channels / groups == group_inputs && outputs % groups == 0 &&
              output.shape.back() == outputs,
          "its weights do not fit its channels");

  const bool is_like_input =
      input.dtype == DType::f32 || (input.dtype == DType::i16 && preparation.input(1).dtype == DType::i16);
  weight_type = is_like_input ? input.dtype : DType::i8;
  weights = preparation.constant(1, weight_type, shape);
  biases = preparation.constant<float>(2, {outputs});
  multipliers = preparation.constant<float>(3, {outputs});
  zero_points = preparation.constant(4, input.dtype, {channels});
  if (input.dtype == DType::f32) return;

  const double largest_product =
      (input.dtype == DType::u8 ? 0x1p8 : 0x1p15) * (weight_type == DType::i8 ? 0x1p7 : 0x1p15);
  largest_result = 0;
  for (int64_t channel = 0; channel < outputs; ++channel) {
    const double largest =
        largest_product * depth() * std::fabs(multipliers[channel]) + std::fabs(biases[channel]);
    largest_result = std::isnan(largest) ? INFINITY : std::max(largest_result, largest);
  }
}

void Filter::merge_narrow_groups() {
  if (weight_type == DType::f32 || chunk != 0 || group_outputs == 0) return;
  int64_t together = std::max<int64_t>(kernels::kColumnBlock / group_outputs, 1);
  while (groups % together != 0) --together;
  if (together == 1) return;

  const int64_t tap_bytes = group_inputs * size_of(weight_type);
  const int64_t taps = element_count(kernel);
  merged_weights_ = AlignedBuffer(groups * group_outputs * taps * together * tap_bytes);
  for (int64_t index = 0; index < groups * group_outputs * taps; ++index) {
    const int64_t member = index / taps / group_outputs % together;
    std::copy_n(weights + index * tap_bytes, tap_bytes,
                merged_weights_.data() + (index * together + member) * tap_bytes);
  }
  weights = merged_weights_.data();
  groups /= together;
  group_inputs *= together;
  group_outputs *= together;
}

bool Filter::has_small_pairs() const {
  // All neighbours go in blocks of a fixed size, which the compiler turns into vectors.
  constexpr int64_t kBlock = 16;
  std::array<int16_t, kBlock> largest{};
  const auto note = [](int16_t& most, const int8_t* pair) {
    const auto sum = static_cast<int16_t>(pair[0] + pair[1]);
    most = std::max(most, std::max<int16_t>(sum, -sum));
  };
  const int64_t count = depth();
  for (int64_t output = 0; output < groups * group_outputs; ++output) {
    const int8_t* row = reinterpret_cast<const int8_t*>(weights) + output * count;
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

void Filter::choose_gemm(const kernels::Kernels& kernels, DType input) {
  const bool takes_pairs =
      input == DType::u8 && kernels.small_pair_gemm.multiply != nullptr && has_small_pairs();
  gemm = takes_pairs ? kernels.small_pair_gemm : kernels.gemm[kernels::storage_of(input)];
}

void Filter::fill_lanes(const Window& window, const kernels::Kernels& kernels) {
  // Cycles for one vector, where a product takes one. Shares pass through memory on their way to the formula.
  constexpr double kRounding = 4;
  constexpr double kThroughMemory = 5;
  // With one vector of weights, the CPU waits for its loads of patches.
  constexpr double kWithOneVector = 1.3;
  if (weight_type == DType::f32 || groups != 1 || group_outputs == 0 || group_inputs == 0) return;
  const WindowAxis& width = window.width;
  const int64_t lanes = kernels.lanes;
  const auto products = [&](int64_t pixels_together, int64_t words_together) {
    const bool is_dilated = width.dilation != 1;
    const int64_t stretch = (is_dilated ? 1 : width.reach(pixels_together)) * group_inputs;
    const int64_t stretches = window.taps() / (is_dilated ? 1 : width.kernel);
    const int64_t vectors = ceil_div(group_outputs * pixels_together * words_together, lanes);
    return (gemm.cost == 1 && vectors == 1 ? kWithOneVector : 1) * vectors * gemm.cost *
           (stretches * ceil_div(stretch, words_together * gemm.elements_per_word));
  };

  double least = INFINITY;
  const bool can_join = chunk == 0 && width.dilation == 1 && width.kernel >= width.stride && width.output > 0;
  for (int64_t count = 1; count == 1 || (can_join && count * group_outputs <= kernels.panel_columns);
       ++count) {
    const double staging =
        count > 1 && window.is_pointwise() ? 2.0 * group_inputs / gemm.elements_per_word / lanes : 0;
    const double cycles =
        (products(count, 1) + kRounding * ceil_div(count * group_outputs, lanes)) / count + staging;
    if (width.output % count == 0 && 1.05 * cycles < least)
      std::tie(least, pixels) = std::pair(cycles, count);
  }

  const int64_t candidate = lanes / std::gcd(group_outputs, lanes);
  const int64_t vectors = group_outputs * candidate / lanes;
  if (gemm.multiply_narrow == nullptr || candidate == 1 || (vectors != 1 && vectors != 3)) return;
  const double adding_lanes = 2 * (1 - 1.0 / candidate) * vectors;
  if (products(1, candidate) + adding_lanes + (kRounding + kThroughMemory) * group_outputs / lanes < least)
    std::tie(share, pixels) = std::pair(candidate, 1);
}

void Filter::join_pixels(Window& window) {
  WindowAxis& width = window.width;
  if (pixels == 1) return;

  const int64_t tap_bytes = group_inputs * size_of(weight_type);
  const int64_t lines = group_outputs * window.depth.kernel * window.height.kernel;
  const int64_t reach = width.reach(pixels);
  AlignedBuffer joined(pixels * lines * reach * tap_bytes);
  for (int64_t pixel = 0; pixel < pixels; ++pixel) {
    for (int64_t line = 0; line < lines; ++line) {
      std::copy_n(weights + line * width.kernel * tap_bytes, width.kernel * tap_bytes,
                  joined.data() + ((pixel * lines + line) * reach + pixel * width.stride) * tap_bytes);
    }
  }
  weights = (merged_weights_ = std::move(joined)).data();
  kernel.back() = width.kernel = reach;
  width.output /= pixels;
  width.stride *= pixels;
  group_outputs *= pixels;
}

}  // namespace intaglio::runtime
