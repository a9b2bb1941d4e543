// Which rounding a layer's weights get, and what it gains.
#include <gmock/gmock.h>

#include <random>

#include "helpers/graphs.h"
#include "support/convert.h"

namespace intaglio::quantize {
namespace {

constexpr int64_t kRows = 2048;
constexpr int64_t kDepth = 32;
constexpr int64_t kOutputs = 16;

/// Rows of `mean` plus independent noise of size `own`, plus noise of size `common` that all channels share.
Tensor rows(uint64_t seed, float mean, float own, float common) {
  std::mt19937_64 random(seed);
  std::normal_distribution<float> noise;
  std::vector<float> values;
  for (int64_t row = 0; row < kRows; ++row) {
    const float shared = mean + common * noise(random);
    for (int64_t channel = 0; channel < kDepth; ++channel) values.push_back(shared + own * noise(random));
  }
  return {{kRows, kDepth}, values};
}

class Roundings : public testing::Test {
 protected:
  [[nodiscard]] QuantizedWeights quantized(const Tensor& learnt, const Tensor& held_out,
                                           Rounding most) const {
    PatchStatistics patches(layer_);
    patches.learn_from(learnt, 0, 1);
    patches.hold_out(held_out, 0, 1);
    return quantize_weights(layer_, std::vector<QuantParams>(kDepth, {1, 0}), {kUint8Activations}, &patches,
                            most);
  }

  /// What the weights alone add, with inputs that are not rounded.
  [[nodiscard]] double squared_error(const QuantizedWeights& quantized, const Tensor& inputs) const {
    const std::vector<double> codes = to_vector<double>(*quantized.weights);
    const std::span exact = layer_.input(1)->value->values<float>();
    double sum = 0;
    for (int64_t row = 0; row < kRows; ++row) {
      for (int64_t output = 0; output < kOutputs; ++output) {
        double error =
            quantized.biases.values<float>()[output] - layer_.input(2)->value->values<float>()[output];
        for (int64_t k = output * kDepth; k < (output + 1) * kDepth; ++k) {
          error += inputs.values<float>()[row * kDepth + k % kDepth] *
                   (codes[k] * quantized.multipliers.values<float>()[output] - exact[k]);
        }
        sum += error * error;
      }
    }
    return sum;
  }

 private:
  Graph graph_ = graph_of(text("%x = input \"x\" float32[", kRows, ',', kDepth, "]\n%y = conv(%x) [",
                               kOutputs, ',', kDepth, "]\noutput %y"));
  const Node& layer_ = *graph_.outputs()[0].value;
};

TEST_F(Roundings, BiasCorrectionRemovesTheErrorThatAMeanCauses) {
  const Tensor learnt = rows(1, 10, 1, 0);
  const Tensor fresh = rows(2, 10, 1, 0);
  const QuantizedWeights corrected = quantized(learnt, fresh, Rounding::bias_corrected);
  EXPECT_EQ(corrected.rounding, Rounding::bias_corrected);
  EXPECT_LT(squared_error(corrected, fresh),
            squared_error(quantized(learnt, fresh, Rounding::nearest), fresh) / 20);
}

TEST_F(Roundings, CompensationRemovesTheErrorThatChannelsHaveInCommon) {
  const Tensor learnt = rows(1, 0, 1, 10);
  const Tensor fresh = rows(2, 0, 1, 10);
  const QuantizedWeights compensated = quantized(learnt, fresh, Rounding::compensated);
  EXPECT_EQ(compensated.rounding, Rounding::compensated);
  EXPECT_LT(squared_error(compensated, fresh),
            squared_error(quantized(learnt, fresh, Rounding::bias_corrected), fresh) / 5);
}

TEST_F(Roundings, AMethodThatBackfiresOnHeldOutSamplesIsDropped) {
  const Tensor learnt = rows(1, 50, 0.1F, 10);
  const Tensor unlike = rows(2, 0, 1, 0);
  const QuantizedWeights kept = quantized(learnt, unlike, Rounding::compensated);
  const QuantizedWeights plain = quantized(learnt, unlike, Rounding::nearest);
  EXPECT_EQ(kept.rounding, Rounding::nearest);
  EXPECT_EQ(*kept.weights, *plain.weights);
  EXPECT_EQ(kept.biases, plain.biases);
}

}  // namespace
}  // namespace intaglio::quantize
