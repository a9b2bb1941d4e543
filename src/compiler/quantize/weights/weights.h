#pragma once

#include "compiler/quantize/ranges/quant_params.h"
#include "compiler/quantize/weights/patches.h"

namespace intaglio::quantize {

/// The constants of an `ops::kQuantizedConv`.
struct QuantizedWeights {
  std::shared_ptr<const Tensor> weights;
  QuantizedType type;
  Tensor biases;
  Tensor multipliers;
  int64_t chunk = 0;
  Rounding rounding = Rounding::nearest;
};

/// Folds the scale of each input channel into the weights, rounds them with one multiplier for each output,
/// and folds the zero points into the biases. int8 weights reach 127, and int16 ones as far as their sums
/// allow.
///
/// Each rounding up to `most` is tried, and the one with the least error on the held-out patches is kept.
/// Without `patches`, weights are rounded to nearest. int16 weights are too fine to gain from compensation.
/// Only patches can show that small pairs cost little, so weights rounded to nearest have none.
QuantizedWeights quantize_weights(const Node& conv, std::span<const QuantParams> input_scales,
                                  OperandTypes types, const PatchStatistics* patches = nullptr,
                                  Rounding most = Rounding::compensated);

/// Rounds to nearest, with these multipliers for the outputs.
QuantizedWeights quantize_weights_at(const Node& conv, std::span<const QuantParams> input_scales,
                                     OperandTypes types, std::span<const float> multipliers);

/// The biases without the share of the inputs' zero points.
std::vector<float> plain_biases(const Node& conv, std::span<const QuantParams> input_scales,
                                const QuantizedWeights& quantized);

/// The float weights and biases with which `conv` gives the same results from dequantized inputs.
std::pair<Tensor, Tensor> dequantize_weights(const Node& conv, std::span<const QuantParams> input_scales,
                                             const QuantizedWeights& quantized);

}  // namespace intaglio::quantize
