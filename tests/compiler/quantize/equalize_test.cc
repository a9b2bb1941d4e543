// Moving scale between neighbours keeps the float function, and evens out the channels.
#include <gmock/gmock.h>

#include "compiler/ir/evaluate.h"
#include "compiler/quantize/ranges/per_tensor.h"
#include "helpers/graphs.h"
#include "helpers/tensors.h"

namespace intaglio::quantize {
namespace {

Equalized equalize_per_tensor(Graph& graph, bool symmetric = false) {
  Statistics statistics = statistics_for(graph);
  return equalize(graph, statistics, {.constraints = {.one_scale_per_tensor = true}}, symmetric);
}

/// %a has a channel that reaches 20 and one that is a hundred times quieter. A convolution reads %y.
Graph around(std::string_view body) {
  return graph_of(text(R"(%x = input "x" float32[64,1]
                          %w = constant float32[2,1] [20,0.2]
                          %b = constant float32[2] [0,0]
                          %a = conv(%x, %w, %b) {groups=1, strides=[], dilations=[], pads=[]}
                       )",
                       body, "\n%out = conv(%y) [3,2]\noutput %out"));
}

double spread_of_channels(const Graph& graph) {
  const std::vector<ChannelStatistics> channels = statistics_for(graph).values.rbegin()->second.channels;
  return channels.at(0).range().magnitude() / channels.at(1).range().magnitude();
}

TEST(Equalize, EvensOutTheChannelsAfterARelu) {
  Graph graph = around("%y = relu(%a)");
  EXPECT_NEAR(spread_of_channels(graph), 100, 1);
  equalize_per_tensor(graph);
  EXPECT_LT(spread_of_channels(graph), 10);
}

TEST(Equalize, KeepsTheFunctionThroughEveryKindOfActivation) {
  for (const char* body : {"%y = relu(%a)", "%y = sigmoid(%a)", "%y = silu(%a)", "%y = mul(%a, %a)",
                           "%r = relu(%a)\n%y = add(%r, %a)", "%y = relu(%a)\noutput %y",
                           "%six = constant float32[1,1] [6]\n%r = relu(%a)\n%y = min(%r, %six)"}) {
    Graph graph = around(body);
    const TensorMap inputs = random_inputs(graph);
    const TensorMap before = evaluate(graph, inputs);
    equalize_per_tensor(graph);
    EXPECT_GE(decibels(before, evaluate(graph, inputs)), 110) << body;
  }
}

TEST(Equalize, KeepsTheFunctionOfRandomGraphs) {
  size_t changed = 0;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    Graph graph = random_graph(seed);
    const TensorMap inputs = random_inputs(graph);
    const TensorMap before = evaluate(graph, inputs);
    changed += equalize_per_tensor(graph, seed % 2 == 0).size();
    EXPECT_GE(decibels(before, evaluate(graph, inputs)), 100) << "seed " << seed;
  }
  EXPECT_GT(changed, 50);
}

}  // namespace
}  // namespace intaglio::quantize
