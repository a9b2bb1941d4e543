// What each primitive declares of itself is complete, and true.
#include <gmock/gmock.h>

#include <set>

#include "compiler/ir/evaluate.h"
#include "compiler/lower/build.h"
#include "compiler/ops/ops.h"
#include "exports/onnx/pad_lengths.h"
#include "helpers/graphs.h"
#include "helpers/tensors.h"
#include "runtime/every_step.h"
#include "support/convert.h"

namespace intaglio {
namespace {

template <class... Traits>
concept DeclaresAnOp = requires(Traits... traits) { Op{"name", nullptr, nullptr, traits...}; };
static_assert(DeclaresAnOp<Moves, Axes, Padding, Gradient, Lowering>);
static_assert(!DeclaresAnOp<Moves, Axes, Padding, Gradient>, "an op that leaves out a trait must not build");

/// Between them they have every op but the functions, which all share one declaration.
std::vector<Graph> graphs_with_every_op() {
  std::vector<Graph> graphs;
  graphs.push_back(graph_of(every_kind_of_step()));
  graphs.push_back(quantized(graphs[0], DType::u8));
  graphs.push_back(graph_of(every_step_on_indices()));
  graphs.push_back(graph_of(every_step_on_sizes()));
  graphs.push_back(graph_of(R"(
    %x = input "x" float32[%n<=6,4]
    %sums = scan(%x) {axis=0, reduction=0}
    %four = constant int64[] [4]
    %length = mul(%n, %four)
    %flat = regroup(%sums, %length) {shape=[24], axis=0}
    %column = reshape(%flat) {shape=[24,1]}
    %wide = expand(%column) {shape=[24,2]}
    %y = concat(%wide, %column) {axis=1}
    %scale = constant float32[1,1] [2]
    %zero = constant uint8[1,1] [128]
    %codes = quantize(%y, %scale, %zero)
    %z = dequantize(%codes, %scale, %zero)
    output %z)"));
  return graphs;
}

TEST(EveryOp, HasItsOwnNameAndIsInAGraphThatLowers) {
  std::set<std::string_view> names;
  for (const Op* op : Op::all()) EXPECT_TRUE(names.insert(op->name).second) << op->name;
  for (const Op* op : Op::all()) {
    if (op->function) names.erase(op->name);
  }
  for (const Graph& graph : graphs_with_every_op()) {
    EXPECT_NO_THROW(Model::from_bytes(build_file(graph)));
    for (const Node* node : graph.nodes()) names.erase(node->op->name);
  }
  EXPECT_THAT(names, testing::IsEmpty()) << "Add these ops to a graph in this file.";
}

TEST(EveryOp, ThatSaysItMovesElementsMakesNoNewOnes) {
  for (Graph& graph : graphs_with_every_op()) {
    for (Node* node : graph.nodes()) graph.add_output(text(node->id), node);
    const TensorMap values = evaluate(graph, random_inputs(graph, 1));
    for (const Node* node : graph.nodes()) {
      if (node->moved_inputs().empty()) continue;
      // Padding is zeros.
      std::set<double> given = {0};
      for (const Node* input : node->moved_inputs())
        std::ranges::copy(to_vector<double>(values.at(text(input->id))), std::inserter(given, given.end()));
      EXPECT_THAT(to_vector<double>(values.at(text(node->id))), testing::Each(testing::AnyOfArray(given)))
          << node->op->name;
    }
  }
}

TEST(EveryOp, ThatNeedsItsOwnRuleForPaddingHasOne) {
  for (const Graph& graph : graphs_with_every_op()) {
    // Only `specialize` and plans for our runtime make attention, and no export sees either.
    if (ops::has_sizes(graph)) {
      EXPECT_THROW(exports::pad_lengths(graph), Error);
    } else if (std::ranges::none_of(graph.nodes(),
                                    [](const Node* node) { return ops::is_attention(*node); })) {
      EXPECT_NO_THROW(exports::pad_lengths(graph));
    }
  }
}

}  // namespace
}  // namespace intaglio
