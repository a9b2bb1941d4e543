#include "compiler/ir/evaluate.h"
#include "compiler/ir/text_form.h"
#include "compiler/ops/ops.h"
#include "helpers/errors.h"
#include "helpers/graphs.h"
#include "support/convert.h"

namespace intaglio {
namespace {

using testing::ElementsAre;

constexpr std::string_view kChain = R"(
  %x = input "x" float32[2]
  %a = negate(%x)
  %b = abs(%a)
  output %b)";

constexpr std::string_view kBounded = R"(
  %x = input "x" float32[3,2]
  %n = input "n" int64[]
  %rows = limit(%x, %n) {axis=0}
  %sums = reduce(%rows) {axis=0, reduction=0}
  output %rows
  output %sums)";

TEST(Graph, FoldsConstantsAsNodesAreAdded) {
  const Graph graph = graph_of(R"(
    %a = constant float32[2,2] [1,2,3,4]
    %b = transpose(%a) {order=[1,0]}
    %c = sub(%a, %b)
    output %c)");
  EXPECT_EQ(print_graph(graph), "%0 = constant float32[2,2] [0,-1,1,0]\noutput \"c\" %0\n");
}

TEST(Graph, LeavesAHugeConstantUnfolded) {
  const Graph graph = graph_of(R"(
    %a = constant float32[1,1] [1]
    %b = expand(%a) {shape=[20000,20000]}
    output %b)");
  EXPECT_TRUE(graph.outputs()[0].value->is(ops::kExpand));
}

TEST(Graph, FoldsWhatARewriteMakesConstant) {
  Graph graph = graph_of(kChain);
  graph.rewrite([&](Node& node) {
    return node.is(Function::negate) ? ops::filled(graph, DType::f32, {2}, -3) : nullptr;
  });
  EXPECT_EQ(print_graph(graph),
            "%0 = input \"x\" float32[2]\n%1 = constant float32[2] [3]\noutput \"b\" %1\n");
}

TEST(Graph, RefusesARewriteThatChangesAType) {
  Graph graph = graph_of(kChain);
  const auto shorten = [](Node& node) {
    return node.is(Function::abs) ? ops::slice(node.input(0), 0, 0, 1) : nullptr;
  };
  EXPECT_THAT([&] { graph.rewrite(shorten); }, FailsWith("a rewrite of abs turned float32 2 into float32 1"));
}

TEST(Graph, PruningKeepsInputsThatNothingReads) {
  Graph graph = graph_of(kChain);
  graph.clear_outputs();
  graph.prune();
  EXPECT_EQ(print_graph(graph), "%0 = input \"x\" float32[2]\n");
}

TEST(Graph, ACloneHasLengthsOfItsOwn) {
  const Graph graph = graph_of(kBounded);
  const Graph copy = graph.clone();
  EXPECT_EQ(print_graph(copy), print_graph(graph));
  EXPECT_EQ(copy.outputs()[0].value->type.dim(0).length, copy.inputs()[1]);
}

TEST(Verifier, FindsWhatAPassCanBreak) {
  static const Graph other = graph_of(kChain);
  const std::pair<const char*, void (*)(Graph&)> faults[] = {
      {"node 1 comes before its input", [](Graph& graph) { graph.nodes()[1]->inputs[0] = graph.nodes()[2]; }},
      {"node 2 comes before its input", [](Graph& graph) { graph.nodes()[2]->inputs[0] = other.nodes()[1]; }},
      {"node 2 has a stale type", [](Graph& graph) { graph.nodes()[2]->type = Type(DType::f32, {3}); }},
      {"node 1 is misplaced", [](Graph& graph) { graph.nodes()[1]->id = 2; }},
      {"output 'stray' is not in the graph",
       [](Graph& graph) { graph.add_output("stray", other.nodes()[0]); }},
  };
  ASSERT_NO_THROW(other.verify());
  for (const auto& [message, make] : faults) {
    Graph graph = graph_of(kChain);
    make(graph);
    EXPECT_THAT([&] { graph.verify(); }, FailsWith(message));
  }
}

TEST(Evaluate, GivesBoundedValuesTheirTrueLength) {
  const Graph graph = graph_of(kBounded);
  const auto run = [&](int64_t length) {
    return evaluate(graph, {{"x", Tensor({3, 2}, std::vector<float>{1, 2, 3, 4, 5, 6})},
                            {"n", Tensor(Shape{}, std::vector{length})}});
  };
  EXPECT_EQ(run(2).at("rows").shape(), (Shape{2, 2}));
  EXPECT_THAT(to_vector<float>(run(2).at("sums")), ElementsAre(4, 6));
  EXPECT_THAT(to_vector<float>(run(0).at("sums")), ElementsAre(0, 0));
  EXPECT_THAT(to_vector<float>(run(7).at("sums")), ElementsAre(9, 12));
}

TEST(Evaluate, NamesAnInputThatDoesNotFit) {
  EXPECT_THAT([] { evaluate(graph_of(kChain), {{"x", Tensor(DType::f32, {3})}}); },
              FailsWith("'x'", "float32 2"));
}

}  // namespace
}  // namespace intaglio
