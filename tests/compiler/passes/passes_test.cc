#include "compiler/passes/passes.h"

#include <gmock/gmock.h>

#include "compiler/ir/evaluate.h"
#include "compiler/ir/text_form.h"
#include "compiler/ops/layout.h"
#include "helpers/graphs.h"
#include "helpers/tensors.h"

namespace intaglio::passes {
namespace {

/// Passes may change the order in which floats are rounded, and no more.
constexpr double kSameFunctionDecibels = 110;

/// Checks one pass on graphs that all start with the same lines, and whose output is %y.
class Rewrites {
 public:
  Rewrites(void (*pass)(Graph&), std::string start) : pass_(pass), start_(std::move(start)) {}

  [[nodiscard]] Graph rewritten(std::string_view before) const {
    Graph graph = whole(before);
    pass_(graph);
    graph.verify();
    return graph;
  }

  void turn(std::string_view before, std::string_view after) const {
    const Graph graph = rewritten(before);
    const TensorMap inputs = random_inputs(graph);
    EXPECT_EQ(print_graph(graph), print_graph(whole(after))) << before;
    EXPECT_GE(decibels(evaluate(whole(before), inputs), evaluate(graph, inputs)), kSameFunctionDecibels)
        << before;
  }

  void leave(std::string_view before) const {
    EXPECT_EQ(print_graph(rewritten(before)), print_graph(whole(before)));
  }

 private:
  [[nodiscard]] Graph whole(std::string_view body) const {
    Graph graph = graph_of(text(start_, '\n', body, "\noutput %y"));
    graph.prune();
    return graph;
  }

  void (*pass_)(Graph&);
  std::string start_;
};

TEST(Passes, MergeDuplicates) {
  const Rewrites rewrites(merge_duplicates, R"(
    %x = input "x" float32[2,2]
    %z = input "z" float32[2,2]
    %zero = constant float32[1,1] [0]
    %zero_again = constant float32[1,1] [0]
    %minus_zero = constant float32[1,1] [-0])");
  rewrites.turn(R"(%a = max(%x, %zero)
                   %b = max(%x, %zero_again)
                   %y = add(%a, %b))",
                R"(%a = max(%x, %zero)
                   %y = add(%a, %a))");
  rewrites.leave(R"(%a = mul(%x, %zero)
                    %b = mul(%x, %minus_zero)
                    %y = add(%a, %b))");
  rewrites.leave(R"(%a = sub(%x, %z)
                    %b = sub(%z, %x)
                    %y = mul(%a, %b))");
  rewrites.leave(R"(%a = softmax(%x) {axis=0}
                    %b = softmax(%x) {axis=1}
                    %y = add(%a, %b))");
}

TEST(Passes, MergeDuplicatesTellsALateConstantFromTheNextNode) {
  Graph graph = graph_of(R"(
    %x = input "x" float32[2]
    %c = constant float32[2] [2,3]
    %late = negate(%x)
    %next = abs(%x)
    %a = mul(%x, %late)
    %b = mul(%x, %next)
    %y = sub(%a, %b)
    output %y
    output %c)");
  // As if the graph had had no memory to fold it when it was added.
  graph.outputs()[0].value->input(0)->input(1)->inputs = {graph.outputs()[1].value};
  merge_duplicates(graph);
  const TensorMap outputs = evaluate(graph, {{"x", Tensor({2}, std::vector<float>{1, -4})}});
  EXPECT_EQ(outputs.at("y"), Tensor({2}, std::vector<float>{-3, 28}));
}

TEST(Passes, SinkTransposes) {
  const Rewrites rewrites(sink_transposes, R"(
    %x = input "x" float32[1,4,5,6]
    %row = input "row" float32[1,1,3,2]
    %large = input "large" float32[7,3,2,3]
    %t = transpose(%x) {order=[0,3,1,2]})");
  rewrites.turn(R"(%a = relu(%t)
                   %y = transpose(%a) {order=[0,2,3,1]})",
                "%y = relu(%x)");
  rewrites.turn(R"(%c = constant float32[1,6,1,1] [1,2,3,4,5,6]
                   %y = mul(%t, %c))",
                R"(%c = constant float32[1,1,1,6] [1,2,3,4,5,6]
                   %a = mul(%x, %c)
                   %y = transpose(%a) {order=[0,3,1,2]})");
  rewrites.turn(R"(%a = slice(%t) {axis=1, start=2, count=3, step=1}
                   %y = concat(%a, %t) {axis=1})",
                R"(%a = slice(%x) {axis=3, start=2, count=3, step=1}
                   %b = concat(%a, %x) {axis=3}
                   %y = transpose(%b) {order=[0,3,1,2]})");
  rewrites.turn("%y = reduce(%t) {axis=3, reduction=0}",
                R"(%a = reduce(%x) {axis=2, reduction=0}
                   %y = transpose(%a) {order=[0,3,1,2]})");
  rewrites.turn("%y = reshape(%t) {shape=[1,2,3,20]}",
                R"(%a = reshape(%x) {shape=[1,20,2,3]}
                   %y = transpose(%a) {order=[0,2,3,1]})");
  // The softmax would lose its rows.
  rewrites.leave("%y = softmax(%t) {axis=3}");
  // The reshape merges two axes that have another between them in memory.
  rewrites.leave("%y = reshape(%t) {shape=[24,5]}");
  // Turning the large operand would cost more than turning the small one.
  rewrites.leave(R"(%a = transpose(%row) {order=[0,1,3,2]}
                    %y = add(%a, %large))");
}

TEST(Passes, SelectChannels) {
  const Rewrites rewrites(select_channels, R"(
    %x = input "x" float32[1,2,2,6]
    %groups = reshape(%x) {shape=[1,2,2,2,3]}
    %swapped = transpose(%groups) {order=[0,1,2,4,3]}
    %shuffled = reshape(%swapped) {shape=[1,2,2,6]})");
  rewrites.turn("%y = negate(%shuffled)", R"(%picks = constant int64[6] [0,3,1,4,2,5]
                                             %a = gather(%x, %picks) {axis=3}
                                             %y = negate(%a))");
  rewrites.turn("%y = slice(%shuffled) {axis=3, start=3, count=3, step=1}",
                R"(%picks = constant int64[3] [4,2,5]
                   %y = gather(%x, %picks) {axis=3})");
  rewrites.turn("%y = slice(%shuffled) {axis=3, start=1, count=3, step=2}",
                "%y = slice(%x) {axis=3, start=3, count=3, step=1}");
  // These move pixels, not only channels.
  rewrites.leave(R"(%a = transpose(%groups) {order=[0,1,3,2,4]}
                    %y = reshape(%a) {shape=[1,2,2,6]})");
  rewrites.leave(R"(%a = transpose(%x) {order=[0,2,1,3]}
                    %y = slice(%a) {axis=3, start=1, count=3, step=1})");
}

TEST(Passes, FuseActivations) {
  const Rewrites rewrites(fuse_activations, R"(
    %x = input "x" float32[64]
    %z = input "z" float32[64]
    %half = constant float32[1] [0.5]
    %one = constant float32[1] [1]
    %root = constant float32[1] [1.4142135]
    %three = constant float32[1] [3]
    %six = constant float32[1] [6]
    %sixth = constant float32[1] [0.16666667]
    %sigmoid = sigmoid(%x)
    %scaled = div(%x, %root)
    %erf = erf(%scaled)
    %erf_gate = add(%erf, %one)
    %shifted = add(%x, %three)
    %relu6 = clamp(%shifted) {min=0.0, max=6.0})");
  rewrites.turn("%y = mul(%sigmoid, %x)", "%y = silu(%x)");
  rewrites.turn(R"(%a = mul(%x, %erf_gate)
                   %y = mul(%a, %half))",
                "%y = gelu(%x)");
  rewrites.turn(R"(%a = mul(%x, %half)
                   %y = mul(%a, %erf_gate))",
                "%y = gelu(%x)");
  rewrites.turn(R"(%a = mul(%half, %x)
                   %y = mul(%a, %erf_gate))",
                "%y = gelu(%x)");
  rewrites.turn(R"(%a = mul(%x, %relu6)
                   %y = div(%a, %six))",
                "%y = hard_swish(%x)");
  rewrites.turn(R"(%a = mul(%x, %sixth)
                   %b = add(%a, %half)
                   %c = clamp(%b) {min=0.0, max=1.0}
                   %y = mul(%x, %c))",
                "%y = hard_swish(%x)");
  rewrites.leave("%y = mul(%z, %sigmoid)");
  rewrites.leave("%y = mul(%x, %erf_gate)");
  rewrites.leave("%y = mul(%x, %relu6)");
  rewrites.leave(R"(%a = mul(%x, %root)
                    %b = sigmoid(%a)
                    %y = mul(%x, %b))");
  EXPECT_THAT(rewrites.rewritten("%y = mul(%x, %sigmoid)").outputs()[0].value->sources,
              testing::ElementsAre("sigmoid", "y"));
}

TEST(Passes, FoldAffineLeavesWeightsThatNoLongerFold) {
  Graph graph = graph_of(R"(
    %x = input "x" float32[1,256]
    %weights = constant float32[256,256] [1]
    %biases = constant float32[256] [1]
    %c = conv(%x, %weights, %biases) {groups=1, strides=[], dilations=[], pads=[]}
    %two = constant float32[1,1] [2]
    %y = mul(%c, %two)
    output %y)");
  const std::string before = print_graph(graph);
  Node* weights = graph.outputs()[0].value->input(0)->input(1);
  // Uses up what the graph may fold.
  while (ops::reshape(weights, {weights->size()})->is_constant()) graph.prune();
  fold_affine(graph);
  EXPECT_EQ(print_graph(graph), before);
}

TEST(Passes, FoldAffine) {
  const auto product = [](const char* name, const char* weights, const char* biases) {
    return text("%", name, "w = constant float32[2,2] [", weights, "]\n%", name, "b = constant float32[2] [",
                biases, "]\n%", name, " = conv(%x, %", name, "w, %", name,
                "b) {groups=1, strides=[], dilations=[], pads=[]}\n");
  };
  const Rewrites rewrites(fold_affine, R"(
    %x = input "x" float32[2,2]
    %channels = constant float32[1,2] [2,4]
    %rows = constant float32[2,1] [2,4]
    %zero = constant float32[1,1] [0]
  )" + product("c", "1,2,3,4", "5,6"));
  rewrites.turn("%y = mul(%channels, %c)", product("y", "2,4,12,16", "10,24"));
  rewrites.turn(R"(%a = sub(%c, %channels)
                   %y = div(%a, %channels))",
                product("y", "0.5,1,0.75,1", "1.5,0.5"));
  rewrites.leave("%y = mul(%c, %rows)");
  rewrites.leave("%y = div(%channels, %c)");
  rewrites.leave("%y = div(%c, %zero)");
  rewrites.leave(R"(%y = mul(%c, %channels)
                    output %c)");
  rewrites.leave(R"(%a = clamp(%c) {min=0.0, max=6.0}
                    %y = mul(%a, %channels))");
  EXPECT_THAT(rewrites.rewritten("%y = add(%c, %channels)").outputs()[0].value->sources,
              testing::ElementsAre("c", "y"));
}

TEST(Passes, FoldPadding) {
  const Rewrites rewrites(fold_padding, R"(
    %x = input "x" float32[1,3,3,2]
    %line = constant float32[1,1,3,2] [0]
    %columns = constant float32[1,5,2,2] [0]
    %ones = constant float32[1,1,3,2] [1]
    %tall = concat(%line, %x, %line) {axis=1}
    %wide = concat(%tall, %columns) {axis=2})");
  rewrites.turn("%y = conv(%wide) [2,3,3,2] {pads=[1,1,0,0]}", "%y = conv(%x) [2,3,3,2] {pads=[2,1,1,2]}");
  rewrites.turn("%y = pool(%tall) {kernel=[2,2], reduction=0}",
                "%y = pool(%x) {kernel=[2,2], reduction=0, pads=[1,0,1,0]}");
  // Zeros can be a maximum, but padding cannot.
  rewrites.leave("%y = pool(%tall) {kernel=[2,2], reduction=3}");
  rewrites.leave(R"(%a = concat(%ones, %x) {axis=1}
                    %y = conv(%a) [2,3,3,2])");
  rewrites.leave(R"(%channel = constant float32[1,3,3,1] [0]
                    %a = concat(%x, %channel) {axis=3}
                    %y = conv(%a) [2,3,3,3])");
}

TEST(Passes, FlushDenormals) {
  const Rewrites rewrites(flush_denormals, R"(%x = input "x" float32[3])");
  rewrites.turn(R"(%c = constant float32[3] [1e-39,-1e-45,2]
                   %y = add(%x, %c))",
                R"(%c = constant float32[3] [0,0,2]
                   %y = add(%x, %c))");
  rewrites.leave(R"(%c = constant float32[3] [1.1754944e-38,-0,nan]
                    %y = add(%x, %c))");
}

TEST(Passes, SimplifyMakesANetworkChannelsLast) {
  const Rewrites rewrites(simplify, R"(%x = input "x" float32[1,3,3,6])");
  rewrites.turn(R"(%a = conv(%x) [6,1,1,6]
                   %first = transpose(%a) {order=[0,3,1,2]}
                   %gate = sigmoid(%first)
                   %active = mul(%first, %gate)
                   %groups = reshape(%active) {shape=[1,2,3,3,3]}
                   %swapped = transpose(%groups) {order=[0,2,1,3,4]}
                   %shuffled = reshape(%swapped) {shape=[1,6,3,3]}
                   %last = transpose(%shuffled) {order=[0,2,3,1]}
                   %y = conv(%last) [2,1,1,6])",
                R"(%a = conv(%x) [6,1,1,6]
                   %active = silu(%a)
                   %picks = constant int64[6] [0,3,1,4,2,5]
                   %shuffled = gather(%active, %picks) {axis=3}
                   %y = conv(%shuffled) [2,1,1,6])");
}

TEST(Passes, SimplifyKeepsTheOutputsOfRandomGraphs) {
  for (uint64_t seed = 0; seed < 1000; ++seed) {
    Graph graph = random_graph(seed);
    const TensorMap inputs = random_inputs(graph);
    const TensorMap expected = evaluate(graph, inputs);
    ASSERT_NO_THROW(simplify(graph)) << "seed " << seed;
    EXPECT_GE(decibels(expected, evaluate(graph, inputs)), kSameFunctionDecibels) << "seed " << seed;
  }
}

TEST(ReduceAlongRows, DropsAxesOfSizeOneAfterTheReducedOne) {
  const Rewrites rewrites(reduce_along_rows, R"(%x = input "x" float32[3,20,1])");
  rewrites.turn("%y = reduce(%x) {axis=1, reduction=0}", R"(%rows = reshape(%x) {shape=[3,20]}
                                                            %sums = reduce(%rows) {axis=1, reduction=0}
                                                            %y = reshape(%sums) {shape=[3,1,1]})");
  rewrites.leave("%y = reduce(%x) {axis=0, reduction=0}");
}

TEST(StackVectors, MakesThemTheRowsOfOneProduct) {
  const Rewrites rewrites(stack_vectors, R"(%cameras = input "cameras" float32[6,1,3,4]
                                            %points = input "points" float32[1,5,4,1]
                                            %own = input "own" float32[1,5,3,4])");
  rewrites.turn("%y = matmul(%cameras, %points)", R"(%matrices = reshape(%cameras) {shape=[6,3,4]}
                                                     %turned = transpose(%matrices) {order=[0,2,1]}
                                                     %rows = reshape(%points) {shape=[1,5,4]}
                                                     %product = matmul(%rows, %turned)
                                                     %y = reshape(%product) {shape=[6,5,3,1]})");
  rewrites.leave("%y = matmul(%own, %points)");
}

/// The names of the ops, once the pass has been shown to keep every byte.
std::string ops_after(void (*pass)(Graph&), const std::string& source) {
  Graph graph = graph_of(source);
  const TensorMap inputs = random_inputs(graph);
  const TensorMap expected = evaluate(graph, inputs);
  pass(graph);
  graph.verify();
  EXPECT_EQ(difference(expected, evaluate(graph, inputs)), "") << source;
  return join(graph.nodes(), " ", [](const Node* node) { return node->op->name; });
}

TEST(RoundBeforeMaximum, PoolsCodesUnlessTheRoundingTurnsTheOrderAround) {
  const auto ops = [](std::string_view inverses) {
    return ops_after(round_before_maximum,
                     text(R"(%x = input "x" float32[9,5,2]
      %most = reduce(%x) {axis=1, reduction=3}
      %zeros = constant uint8[1,1,2] [100,7]
      %inverses = constant float32[1,1,2] )",
                          inverses, "\n%y = quantize(%most, %inverses, %zeros)\noutput %y"));
  };
  EXPECT_THAT(ops("[90,400]"), testing::EndsWith("quantize pool"));
  EXPECT_THAT(ops("[90,-400]"), testing::EndsWith("quantize"));
}

TEST(FoldOutputScales, ScalesAConvolutionThroughReluOfAnySlopeAndNothingElse) {
  const auto folds = [](std::string_view activation, std::string_view inverses = "[4,0.5]") {
    Graph graph =
        graph_of(text(R"(%x = input "x" uint8[50,3]
      %w = constant int8[2,3] [1,-2,3,40,-50,6]
      %b = constant float32[2] [0.25,-3]
      %m = constant float32[2] [0.07,0.01]
      %pad = constant uint8[3] [0]
      %sums = quantized_conv(%x, %w, %b, %m, %pad) {groups=1, chunk=0, strides=[], dilations=[], pads=[]}
      %zeros = constant uint8[1,2] [100,7]
      %inverses = constant float32[1,2] )",
                      inverses, "\n%a = ", activation, "\n%y = quantize(%a, %inverses, %zeros)\noutput %y"));
    const TensorMap inputs = random_inputs(graph, 1);
    const TensorMap expected = evaluate(graph, inputs);
    fold_output_scales(graph);
    graph.verify();
    // Powers of two change no rounding.
    EXPECT_EQ(difference(expected, evaluate(graph, inputs)), "") << activation;
    return graph.outputs()[0].value->input(1)->uniform_value() == 1;
  };
  EXPECT_TRUE(folds("clamp(%sums) {min=0.0, max=inf}"));
  EXPECT_TRUE(folds("leaky_relu(%sums) {slope=0.1}"));
  EXPECT_FALSE(folds("clamp(%sums) {min=0.0, max=6.0}"));
  // The second channel saturates at (255 - 7) / 64.
  EXPECT_TRUE(folds("clamp(%sums) {min=0.0, max=3.875}", "[128,64]"));
  EXPECT_FALSE(folds("clamp(%sums) {min=0.0, max=3.86}", "[128,64]"));
  EXPECT_FALSE(folds("silu(%sums)"));
  EXPECT_FALSE(folds("leaky_relu(%sums) {slope=0.1}", "[4,-2]"));
  EXPECT_FALSE(folds("leaky_relu(%sums) {slope=0.1}", "[4,3e-38]"));
}

TEST(FilterCodes, DecidesAsTheFloatsDoEvenWhereTheyEqualTheThreshold) {
  for (const char* comparison : {"less", "less_equal"}) {
    for (const char* threshold : {"0.5", "-9", "9"}) {
      const std::string ops =
          ops_after(filter_codes, text(R"(%x = input "x" float32[3,500]
        %inverses = constant float32[3,1] [4,8,10]
        %steps = constant float32[3,1] [0.25,0.125,0.1]
        %zeros = constant uint8[3,1] [100,7,255]
        %codes = quantize(%x, %inverses, %zeros)
        %real = dequantize(%codes, %steps, %zeros)
        %offsets = constant float32[3,1] [0,0.125,0.5]
        %shifted = add(%real, %offsets)
        %rows = transpose(%shifted) {order=[1,0]}
        %some = slice(%rows) {axis=1, start=0, count=2, step=1}
        %best = reduce(%some) {axis=1, reduction=3}
        %limit = constant float32[1,1] [)",
                                       threshold, "]\n%passes = ", comparison, R"((%limit, %best)
        %y = cast(%passes) {to=7}
        %picks = input "picks" int64[4]
        %kept = gather(%rows, %picks) {axis=0}
        output %y
        output %kept)"));
      EXPECT_THAT(ops,
                  testing::AllOf(testing::HasSubstr("filter"), testing::ContainsRegex("gather.*dequantize"),
                                 testing::Not(testing::HasSubstr("reduce"))));
    }
  }
}

TEST(InvertInFloat, KeepsAGuardAgainstNanOutOfBooleans) {
  const Rewrites rewrites(invert_in_float, R"(%x = input "x" float32[3]
                                              %same = equal(%x, %x))");
  rewrites.turn(R"(%flags = cast(%same) {to=7}
                   %true = constant bool[1] [1]
                   %others = bit_xor(%flags, %true)
                   %y = cast(%others) {to=0})",
                "%one = constant float32[1] [1]\n%y = sub(%one, %same)");
}

TEST(TurnAttention, PutsTheSoftmaxOnTheLeft) {
  const Rewrites rewrites(turn_attention, R"(%values = input "values" float32[2,3,5]
                                             %scores = input "scores" float32[2,4,5]
                                             %shares = softmax(%scores) {axis=2})");
  const std::string product = "%across = transpose(%shares) {order=[0,2,1]}\n%y = matmul(%values, %across)";
  rewrites.turn(product, R"(%rows = transpose(%values) {order=[0,2,1]}
                            %mixed = matmul(%shares, %rows)
                            %y = transpose(%mixed) {order=[0,2,1]})");
  rewrites.leave(product + "\noutput %shares");
}

}  // namespace
}  // namespace intaglio::passes
