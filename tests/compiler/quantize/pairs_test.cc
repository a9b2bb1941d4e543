// Weights in small pairs: that rounding keeps them small, and when it does without them.
#include <gmock/gmock.h>

#include <random>

#include "helpers/graphs.h"
#include "numerics/small_pairs.h"
#include "support/convert.h"

namespace intaglio::quantize {
namespace {

/// Noise of size `own`, plus noise of size `common` that a whole image shares.
Tensor images(const Shape& shape, uint64_t seed, float own, float common) {
  std::mt19937_64 random(seed);
  std::normal_distribution<float> noise;
  std::vector<float> values;
  for (int64_t image = 0; image < shape[0]; ++image) {
    const float shared = common * noise(random);
    for (int64_t i = 0; i < element_count(shape) / shape[0]; ++i)
      values.push_back(shared + own * noise(random));
  }
  return {shape, values};
}

/// The largest sum of a pair, after a 3x3 layer is rounded for such inputs.
int largest_pair(int64_t channels, float own, float common, Rounding rounding, bool asks = true) {
  constexpr int64_t kOutputs = 32;
  const Shape shape = {2048, 3, 3, channels};
  const Graph graph = graph_of(text("%x = input \"x\" float32[2048,3,3,", channels, "]\n%y = conv(%x) [",
                                    kOutputs, ",3,3,", channels, "]\noutput %y"));
  const Node& layer = *graph.outputs()[0].value;
  PatchStatistics patches(layer);
  patches.learn_from(images(shape, 1, own, common), 0, 1);
  patches.hold_out(images(shape, 2, own, common), 0, 1);
  const QuantizedWeights quantized =
      quantize_weights(layer, std::vector<QuantParams>(channels, {1, 0}),
                       {.activations = kUint8Activations, .has_small_pairs = asks}, &patches, rounding);
  const std::vector<int32_t> weights = to_vector<int32_t>(*quantized.weights);
  int largest = 0;
  for (int64_t output = 0; output < kOutputs; ++output) {
    const std::span row = std::span(weights).subspan(output * 9 * channels, 9 * channels);
    for (size_t k = 0; k + 1 < row.size(); k += pair_spacing(channels))
      largest = std::max(largest, std::abs(row[k] + row[k + 1]));
  }
  return largest;
}

TEST(SmallPairs, ReachTheLimitAndNeverPassIt) {
  using testing::AnyOf;
  for (const int64_t channels : {2, 3, 8}) {
    EXPECT_THAT(largest_pair(channels, 1, 0, Rounding::bias_corrected), AnyOf(127, 128)) << channels;
    // Compensation then moves weights by several steps.
    EXPECT_THAT(largest_pair(channels, 0.1, 10, Rounding::compensated), AnyOf(127, 128)) << channels;
    EXPECT_GT(largest_pair(channels, 0.1, 10, Rounding::compensated, false), kLargestPair) << channels;
  }
}

TEST(SmallPairs, AreGivenUpWhereWeightsCauseMuchOfTheErrorOrThatIsUnknown) {
  EXPECT_GT(largest_pair(8, 100, 0, Rounding::compensated), kLargestPair);
  EXPECT_GT(largest_pair(8, 1, 0, Rounding::nearest), kLargestPair);
}

}  // namespace
}  // namespace intaglio::quantize
