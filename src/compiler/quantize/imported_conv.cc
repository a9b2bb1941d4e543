#include <cmath>

#include "compiler/ops/ops.h"
#include "compiler/quantize/imported.h"
#include "compiler/quantize/weights/chunks.h"
#include "support/convert.h"

namespace intaglio::quantize {
namespace {

/// Allows for the few float32 roundings between the model's integers and the weights that we see.
constexpr double kRelativeTolerance = 0x1p-21;

/// Writes each weight as a multiple of the scale. False if one is not a whole number, or is beyond int8.
bool fit_grid(std::span<const double> weights, double scale, std::span<int8_t> integers) {
  for (size_t k = 0; k < weights.size(); ++k) {
    const double multiple = weights[k] / scale;
    const double whole = std::nearbyint(multiple);
    if (!(std::fabs(multiple - whole) <= kRelativeTolerance * std::fabs(whole)) || whole > INT8_MAX)
      return false;
    integers[k] = static_cast<int8_t>(whole);
  }
  return true;
}

/// Constant folding has turned the integers into floats, and passes may have scaled those, so the scale is
/// searched for. The coarsest comes first: whole weights then have a whole scale, and their sums stay exact.
std::optional<double> recover_scale(std::span<const double> weights, std::span<int8_t> integers) {
  double largest = 0;
  for (const double weight : weights) largest = std::max(largest, std::fabs(weight));
  if (largest == 0) return 1;
  for (int count = 1; count <= -INT8_MIN; ++count) {
    if (fit_grid(weights, largest / count, integers)) return largest / count;
  }
  return std::nullopt;
}

/// Expands a scale operand to one entry per channel. Null if it is not constant or varies along another axis.
Node* for_each_channel(Node* operand, int64_t channels) {
  if (!operand->is_constant() || operand->size() != operand->shape().back()) return nullptr;
  return ops::expand(ops::reshape(operand, {operand->size()}), {channels});
}

}  // namespace

Node* integer_conv(const Node& conv) {
  const Node& x = *conv.input(0);
  if (!x.is(ops::kDequantize)) return nullptr;
  const Node* scales = for_each_channel(x.input(1), x.shape().back());
  Node* zero_points = for_each_channel(x.input(2), x.shape().back());
  if (scales == nullptr || zero_points == nullptr) return nullptr;

  const Tensor& weights = *conv.input(1)->value;
  const int64_t outputs = weights.shape().front();
  const int64_t channels = weights.shape().back();
  const int64_t depth = weights.size() / outputs;
  const int64_t group_outputs = outputs / conv.integer("groups");
  const std::span input_scales = scales->value->values<float>();
  const std::vector zeros = to_vector<int64_t>(*zero_points->value);
  Tensor codes(DType::i8, weights.shape());
  Tensor biases = *conv.input(2)->value;
  Tensor multipliers(DType::f32, {outputs});

  std::vector<double> folded(depth);
  for (int64_t output = 0; output < outputs; ++output) {
    const auto channel_of = [&](int64_t k) { return output / group_outputs * channels + k % channels; };
    const std::span real = weights.values<float>().subspan(output * depth, depth);
    for (int64_t k = 0; k < depth; ++k) folded[k] = double{real[k]} * input_scales[channel_of(k)];
    const std::span integers = codes.values<int8_t>().subspan(output * depth, depth);
    const std::optional scale = recover_scale(folded, integers);
    if (!scale || !std::isnormal(static_cast<float>(*scale))) return nullptr;

    const double multiplier = multipliers.values<float>()[output] = static_cast<float>(*scale);
    int64_t sum_at_zero = 0;
    for (int64_t k = 0; k < depth; ++k) sum_at_zero += integers[k] * zeros[channel_of(k)];
    float& bias = biases.values<float>()[output];
    bias = static_cast<float>(bias - multiplier * static_cast<double>(sum_at_zero));
  }

  Graph& graph = *conv.graph;
  Attributes attributes = conv.attributes;
  attributes["chunk"] = safe_chunk(codes, codes_of(zero_points->dtype()));
  return graph.add(ops::kQuantizedConv,
                   {x.input(0), graph.add_constant(std::move(codes)), graph.add_constant(std::move(biases)),
                    graph.add_constant(std::move(multipliers)), zero_points},
                   attributes);
}

}  // namespace intaglio::quantize
