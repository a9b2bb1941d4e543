// Ranges, scales and weights, and how close the quantized graph stays to the float one.
#include <gmock/gmock.h>

#include <cmath>

#include "compiler/ir/evaluate.h"
#include "compiler/quantize/weights/chunks.h"
#include "helpers/graphs.h"
#include "helpers/tensors.h"
#include "support/convert.h"

namespace intaglio::quantize {
namespace {

using testing::ElementsAre;

using testing::FloatNear;

constexpr DType kCodeTypes[] = {DType::u8, DType::i16};

std::string product(std::string_view weights, std::string_view biases) {
  return text(R"(%x = input "x" float32[1,2])", "\n%w = constant float32[2,2] [", weights,
              "]\n%b = constant float32[2] [", biases,
              "]\n%y = conv(%x, %w, %b) {groups=1, strides=[], dilations=[], pads=[]}\n");
}

std::vector<float> quantized_output(const Graph& graph, DType codes, const std::string& name) {
  return to_vector<float>(evaluate(quantized(graph, codes), random_inputs(graph)).at(name));
}

TEST(SafeChunk, IsZeroExactlyWhileAWholeSumFits) {
  const auto chunk = [](int64_t depth, DType codes) {
    return safe_chunk(Tensor({1, depth}, std::vector<int8_t>(depth, -127)), codes_of(codes));
  };
  EXPECT_EQ(chunk(INT32_MAX / (127 * 255), DType::u8), 0);
  EXPECT_GT(chunk(INT32_MAX / (127 * 255) + 1, DType::u8), 0);
  EXPECT_EQ(chunk(INT32_MAX / (127 * 32768), DType::i16), 0);
  EXPECT_GT(chunk(INT32_MAX / (127 * 32768) + 1, DType::i16), 0);
}

TEST(SafeChunk, FitsTheHeaviestStretchOfTheHeaviestOutput) {
  constexpr int64_t kDepth = 5001;
  constexpr int64_t kMostProducts = INT32_MAX / (127 * 32768);
  std::vector<int8_t> weights(2 * kDepth);
  // Signs alternate: they cancel in a plain sum, but codes can follow them.
  for (int64_t k = kDepth + 2000; k < 2 * kDepth; ++k) weights[k] = k % 2 == 0 ? 127 : -127;
  const int64_t chunk = safe_chunk(Tensor({2, kDepth}, weights), kInt16Activations);
  EXPECT_EQ(chunk % 4, 0);
  EXPECT_LE(chunk, kMostProducts);
  EXPECT_GT(chunk, kMostProducts / 2);
}

TEST(Scales, AreFiniteAndPositiveForDeadTinyAndHugeChannels) {
  for (const char* biases : {"-1,0.5", "-1,-1", "1e-44,0", "3e38,1e-30"}) {
    const Graph graph =
        graph_of(product("0,0,0,0", biases) + "%r = relu(%y)\n%z = conv(%r) [2,2]\noutput %z");
    for (const DType codes : kCodeTypes) {
      const Plan plan = plan_for(graph, codes);
      for (const QuantParams& params : plan.codings.begin()->second.params) {
        EXPECT_TRUE(params.scale > 0 && std::isnormal(params.scale) && std::isnormal(1 / params.scale))
            << params.scale << " for biases " << biases;
      }
      for (const float value : quantized_output(graph, codes, "z"))
        EXPECT_TRUE(std::isfinite(value)) << biases;
    }
  }
}

TEST(Weights, AnOutputOfZeroWeightsGivesItsBias) {
  const Graph graph = graph_of(product("0,0,1,1", "0.7,0") + "output %y");
  for (const DType codes : kCodeTypes) EXPECT_EQ(quantized_output(graph, codes, "y")[0], 0.7F);
}

TEST(Weights, TinyOnesDoNotOverflowTheBias) {
  const Graph graph = graph_of(product("1e-7,-2e-7,3e-7,1e-7", "5,-4.5") + "output %y");
  for (const DType codes : kCodeTypes) {
    EXPECT_THAT(quantized_output(graph, codes, "y"),
                ElementsAre(FloatNear(5, 1e-5F), FloatNear(-4.5F, 1e-5F)));
  }
}

TEST(Quantized, ASecondReaderSeesWhatAReluRemoves) {
  const Graph graph = graph_of(product("0,0,0,0", "-2,3") + R"(
    %r = relu(%y)
    %after_relu = conv(%r) [2,2]
    %before_relu = conv(%y) [2,2]
    output %after_relu
    output %before_relu)");
  const TensorMap inputs = random_inputs(graph);
  EXPECT_GE(decibels(evaluate(graph, inputs), evaluate(quantized(graph, DType::u8), inputs)), 30);
}

// The bounds are loose. They are here to catch a scale on the wrong channel or axis.
TEST(Quantized, RandomGraphsStayCloseToFloat) {
  for (uint64_t seed = 0; seed < 500; ++seed) {
    const Graph graph = random_graph(seed);
    const TensorMap inputs = random_inputs(graph);
    const TensorMap expected = evaluate(graph, inputs);
    for (const DType codes : kCodeTypes) {
      EXPECT_GE(decibels(expected, evaluate(quantized(graph, codes), inputs)), codes == DType::u8 ? 20 : 25)
          << "seed " << seed << " in " << name_of(codes);
    }
  }
}

}  // namespace
}  // namespace intaglio::quantize
