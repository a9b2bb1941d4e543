// Which steps a graph becomes. What they compute is tested with the runtime.
#include <gmock/gmock.h>

#include "compiler/lower/lower.h"
#include "compiler/passes/passes.h"
#include "helpers/graphs.h"

namespace intaglio::lower {
namespace {

using testing::ElementsAre;

Program lowered(std::string_view body, DType precision) {
  Graph graph = graph_of(text(R"(%x = input "x" float32[1,4,4,8]
                                 %a = conv(%x) [8,1,1,8]
                                 %b = conv(%x) [8,1,1,8]
                                 %c = conv(%x) [8,1,1,8]
                              )",
                              body, "\noutput %y"));
  graph.prune();
  if (precision != DType::f32) graph = quantized(graph, precision);
  passes::fuse_attention(graph);
  return lower_graph(graph).program;
}

std::string ops_of(const Program& program) {
  return join(program.steps, " ", [](const Step& step) { return step.op; });
}

/// In every precision. A quantized graph first rounds its input.
void expect_steps(std::string_view body, const std::string& ops) {
  EXPECT_EQ(ops_of(lowered(body, DType::f32)), ops) << body;
  for (const DType codes : {DType::u8, DType::i16})
    EXPECT_EQ(ops_of(lowered(body, codes)), "quantize " + ops) << body;
}

TEST(Steps, AConcatOfConvolutionsNeedsNone) {
  expect_steps("%y = concat(%a, %b, %c) {axis=3}", "conv conv conv");
  expect_steps(R"(%all = concat(%a, %b, %c) {axis=3}
                  %y = conv(%all) [4,1,1,24])",
               "conv conv conv conv");
  expect_steps(R"(%all = concat(%a, %b, %c) {axis=1}
                  %y = conv(%all) [4,1,1,8])",
               "conv conv conv conv");
}

TEST(Steps, NestedConcatsNeedNone) {
  expect_steps(R"(%inner = concat(%a, %b) {axis=3}
                  %outer = concat(%c, %inner) {axis=3}
                  %y = conv(%outer) [4,1,1,24])",
               "conv conv conv conv");
}

TEST(Steps, ATensorInTwoConcatsIsCopiedOnceAndNeverRequantized) {
  expect_steps(R"(%first = concat(%a, %b) {axis=3}
                  %second = concat(%c, %a) {axis=3}
                  %z = conv(%first) [4,1,1,16]
                  %y = conv(%second) [4,1,1,16]
                  output %z)",
               "conv conv conv concat conv conv");
}

TEST(Steps, AConcatOfEvenlySpacedSlicesIsOneCopy) {
  const std::string slices = R"(%first = slice(%a) {axis=1, start=0, count=1, step=1}
                                %second = slice(%a) {axis=1, start=1, count=1, step=1}
                                %third = slice(%a) {axis=1, start=2, count=1, step=1}
                             )";
  EXPECT_EQ(ops_of(lowered(slices + "%y = concat(%first, %second, %third) {axis=3}", DType::f32)),
            "conv concat");
  EXPECT_EQ(ops_of(lowered(slices + "%y = concat(%first, %third, %second) {axis=3}", DType::f32)),
            "conv concat concat concat");
}

TEST(Steps, AnInterpolationRoundsItsOwnResults) {
  expect_steps(R"(%taps = constant int64[3,2] [0,1, 1,2, 2,3]
                  %shares = constant float32[3,2] [0.5]
                  %between = resample(%a, %taps, %shares) {axis=2}
                  %active = tanh(%between)
                  %y = conv(%active) [4,1,1,8])",
               "conv resample conv");
}

TEST(Steps, SlicesAndReshapesAreViews) {
  expect_steps(R"(%half = slice(%a) {axis=3, start=4, count=4, step=1}
                  %rows = reshape(%half) {shape=[16,4]}
                  %product = conv(%rows) [3,4]
                  %y = reshape(%product) {shape=[48]})",
               "conv matmul");
}

TEST(Steps, ActivationsResidualsAndRoundingJoinTheirConvolution) {
  constexpr std::string_view kBlock = R"(%active = silu(%a)
                                         %spread = conv(%active) [8,3,3,1] {groups=8, pads=[1,1,1,1]}
                                         %sum = add(%spread, %active)
                                         %positive = relu(%sum)
                                         %y = conv(%positive) [4,1,1,8])";
  expect_steps(kBlock, "conv depthwise_conv conv");
  const Step step = lowered(kBlock, DType::u8).steps.at(2);
  EXPECT_THAT(step.sources, ElementsAre("spread", "sum", "positive"));
  EXPECT_EQ(step.precision, "int8");
  EXPECT_EQ(step.multiply_adds, 4 * 4 * 8 * 9);
}

TEST(Steps, AChainOfPointwiseOpsIsOne) {
  constexpr std::string_view kChain = R"(%curve = tanh(%x)
                                         %scaled = mul(%curve, %x)
                                         %y = add(%scaled, %curve))";
  EXPECT_EQ(ops_of(lowered(kChain, DType::f32)), "tanh+mul+add");
  EXPECT_EQ(lowered(kChain, DType::f32).arena_bytes, 0);
}

TEST(Steps, UpsamplingIsOneCopyOrNoneBeforeAnEpilogue) {
  const std::string upsampled = R"(%twice = constant int64[8] [0,0,1,1,2,2,3,3]
                                   %tall = gather(%a, %twice) {axis=1}
                                   %up = gather(%tall, %twice) {axis=2}
                                   )";
  expect_steps(upsampled + "%y = conv(%up) [4,1,1,8]", "conv copy conv");
  expect_steps(upsampled + "%fine = input \"fine\" float32[1,8,8,8]\n%y = add(%up, %fine)", "conv add");
}

TEST(Steps, EqualConstantsAreStoredOnce) {
  const Program program = lowered(R"(%first = constant float32[1,1,1,8] [1,2,3,4,5,6,7,8]
                                     %second = constant float32[1,1,1,8] [1,2,3,4,5,6,7,8]
                                     %third = constant float32[1,1,1,8] [1,2,3,4,5,6,7,9]
                                     %sum = add(%x, %first)
                                     %product = mul(%sum, %second)
                                     %y = sub(%product, %third))",
                                  DType::f32);
  const std::vector<View>& operands = program.steps.back().epilogue.operands;
  EXPECT_EQ(operands.at(1).offset, operands.at(2).offset);
  EXPECT_NE(operands.at(1).offset, operands.at(3).offset);
}

TEST(Steps, OneThatOnlyChangesScalesIsCalledRequantize) {
  const Graph graph = graph_of(R"(
    %codes = input "codes" uint8[4]
    %scale = constant float32[1] [0.5]
    %zero = constant uint8[1] [3]
    %real = dequantize(%codes, %scale, %zero)
    %y = quantize(%real, %scale, %zero)
    output %y)");
  EXPECT_EQ(ops_of(lower_graph(graph).program), "requantize");
}

TEST(Steps, NoRandomGraphNeedsARequantize) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    const std::string ops = ops_of(lower_graph(quantized(random_graph(seed), DType::u8)).program);
    EXPECT_THAT(ops, testing::Not(testing::HasSubstr("requantize"))) << "seed " << seed;
  }
}

TEST(Steps, AttentionIsOneUnlessItsScoresAreWanted) {
  const std::string attention = R"(%keys = transpose(%b) {order=[0,1,3,2]}
                                   %scores = matmul(%a, %keys)
                                   %scale = constant float32[1,1,1,1] [0.3]
                                   %scaled = mul(%scale, %scores)
                                   %shares = softmax(%scaled) {axis=3}
                                   %mixed = matmul(%shares, %c)
                                   %y = relu(%mixed))";
  expect_steps(attention, "conv conv conv attention");
  expect_steps(attention + "\noutput %scaled", "conv conv conv matmul softmax matmul");
}

TEST(Steps, AReluIsLeftToTheRoundingOnlyWhereThatSaturatesAtZero) {
  const auto terms = [](std::string_view zero_points) {
    const Program program = lowered(text(R"(%inverse = constant float32[1,1,1,8] [40]
                                            %zeros = constant uint8[1,1,1,8] )",
                                         zero_points, R"(
                                            %active = relu(%a)
                                            %y = quantize(%active, %inverse, %zeros))"),
                                    DType::f32);
    return program.steps.back().epilogue.terms.size();
  };
  EXPECT_EQ(terms("[0]"), 2);
  EXPECT_EQ(terms("[0,0,0,0,0,0,1,0]"), 3);
}

}  // namespace
}  // namespace intaglio::lower
