// The runtime gives the reference evaluator's bytes on every instruction set and any number of threads.
#include "compiler/ir/evaluate.h"
#include "compiler/ir/text_form.h"
#include "compiler/lower/build.h"
#include "compiler/ops/window.h"
#include "compiler/passes/passes.h"
#include "compiler/quantize/apply.h"
#include "helpers/graphs.h"
#include "helpers/instruction_set_test.h"
#include "helpers/tensors.h"
#include "runtime/cases.h"
#include "runtime/executable.h"
#include "runtime/guarded_run.h"

namespace intaglio {
namespace {

struct Expectation {
  std::string name;
  std::vector<std::byte> file;
  /// Inputs and outputs.
  std::vector<std::pair<TensorMap, TensorMap>> runs;
};

Expectation expectation(const std::string& name, const Graph& graph) {
  Graph fused = graph.clone();
  passes::fuse_attention(fused);
  passes::fuse_layer_norm(fused);
  Expectation result{name, build_file(fused)};
  // Calibration saw neither, so some codes saturate.
  for (const TensorMap& inputs : {with_special_values(random_inputs(graph, 2)), random_inputs(graph, 3)}) {
    result.runs.emplace_back(inputs, evaluate(graph, inputs));
  }
  return result;
}

/// In bytes, with weights so small that any two are a small pair.
Graph with_small_pairs(const Graph& graph) {
  quantize::Plan plan = plan_for(graph, DType::u8);
  for (auto& [id, quantized] : plan.codings.begin()->second.weights) {
    Tensor weights = *quantized.weights;
    for (int8_t& weight : weights.values<int8_t>()) weight /= 2;
    for (float& multiplier : quantized.multipliers.values<float>()) multiplier *= 2;
    quantized.weights = std::make_shared<const Tensor>(std::move(weights));
  }
  return quantize::apply_plan(graph, plan);
}

void add_every_precision(std::vector<Expectation>& expectations, const std::string& name,
                         const Graph& graph) {
  with_context(name, [&] {
    expectations.push_back(expectation(name, graph));
    if (std::ranges::none_of(graph.nodes(), [](const Node* node) { return node->is(ops::kConv); })) return;
    for (const DType codes : {DType::u8, DType::i16}) {
      Graph rounded = quantized(graph, codes);
      expectations.push_back(expectation(text(name, " in ", codes), rounded));
      const std::string unfolded = print_graph(rounded);
      passes::fold_output_scales(rounded);
      if (print_graph(rounded) != unfolded)
        expectations.push_back(expectation(text(name, " in ", codes, ", folded"), rounded));
    }
    expectations.push_back(expectation(name + " in small pairs", with_small_pairs(graph)));
  });
}

const std::vector<Expectation>& chosen_graphs() {
  static const auto expectations = [] {
    std::vector<Expectation> all;
    for (const Case& one : runtime_cases()) add_every_precision(all, one.name, graph_of(one.source));
    return all;
  }();
  return expectations;
}

const std::vector<Expectation>& random_graphs() {
  static const auto expectations = [] {
    std::vector<Expectation> all;
    for (uint64_t seed = 0; seed < 300; ++seed)
      add_every_precision(all, text("seed ", seed), random_graph(seed));
    return all;
  }();
  return expectations;
}

class Agreement : public kernels::InstructionSetTest {
 protected:
  static void expect_met(const Expectation& expected, std::initializer_list<int> thread_counts) {
    const Model model(with_context(
        expected.name, [&] { return std::make_shared<runtime::Executable>(expected.file, table()); }));
    for (const int threads : thread_counts) {
      // One session for all runs, so that what one leaves behind would show in the next.
      Session session(model, threads);
      for (const auto& [inputs, outputs] : expected.runs) {
        ASSERT_EQ(difference(outputs, guarded_run(session, inputs)), "")
            << expected.name << " on " << threads << " threads";
      }
    }
    ASSERT_TRUE(std::ranges::equal(model.bytes(), expected.file)) << expected.name;
  }

  static void expect_met_on_largest_codes(const std::string& source, DType codes, const Shape& shape) {
    const Graph graph = graph_of(source);
    // Equal scales give every weight the largest code.
    quantize::Plan plan = plan_for(graph, codes);
    quantize::Coding& coding = plan.codings.begin()->second;
    coding = quantize::make_coding(graph, plan.structure, {codes_of(codes)},
                                   std::vector(coding.params.size(), quantize::QuantParams{1, 0}));
    const Graph rounded = quantize::apply_plan(graph, plan);
    const TensorMap inputs = {{"x", Tensor(shape, std::vector<float>(element_count(shape), 1e6F))}};
    expect_met({text(codes, shape), build_file(rounded), {{inputs, evaluate(rounded, inputs)}}}, {1});
  }
};
INSTANTIATE_FOR_INSTRUCTION_SETS(Agreement);

TEST_P(Agreement, OnChosenGraphs) {
  for (const Expectation& expected : chosen_graphs()) expect_met(expected, {1, 2, 3});
}

TEST_P(Agreement, OnRandomGraphs) {
  for (const Expectation& expected : random_graphs()) expect_met(expected, {1});
}

TEST_P(Agreement, OnTheLargestSumsThatWinogradHoldsAndOnLargerOnes) {
  // 255 * 127 * 9 * 115 is just under 2^25.
  for (const auto& [channels, weight] : {std::pair(115, 1), std::pair(115, -1), std::pair(116, 1)}) {
    const Shape shape = {1, 18, 18, channels};
    expect_met_on_largest_codes(text("%x = input \"x\" float32[1,18,18,", channels,
                                     "]\n%w = constant float32[16,3,3,", channels, "] [", weight, R"(]
      %b = constant float32[16] [0]
      %y = conv(%x, %w, %b) {groups=1, strides=[1,1], dilations=[1,1], pads=[0,0,0,0]}
      output %y)"),
                                DType::u8, shape);
  }
}

TEST_P(Agreement, OnPairsOfWeightsAtTheLimitAndOnOneBeyondItAtAnyPlace) {
  for (const auto& [channels, outputs] : {std::pair(1, 4), {3, 2}, {3, 16}, {4, 16}, {5, 24}, {6, 1}}) {
    for (int64_t place = 0; place + 1 < 6 * channels; ++place) {
      for (const auto& [first, second] : {std::pair(127, 1), {127, 2}, {-128, 0}, {-64, -65}}) {
        Shape weights(outputs * 6 * channels);
        weights[weights.size() - 2 - place] = first;
        weights[weights.size() - 1 - place] = second;
        const Shape shape = {1, 3, 10, channels};
        const Graph graph = graph_of(
            text("%x = input \"x\" uint8[1,3,10,", channels, "]\n%w = constant int8[", outputs, ",2,3,",
                 channels, "] [", join(weights, ",", [](int64_t weight) { return text(weight); }),
                 "]\n%ones = constant float32[", outputs, "] [1]\n%pad = constant uint8[", channels, R"(] [0]
            %y = quantized_conv(%x, %w, %ones, %ones, %pad) {groups=1, chunk=0, strides=[1,1], )",
                 "dilations=[1,1], pads=[0,0,0,0]}\noutput %y"));
        const TensorMap inputs = {
            {"x", Tensor(shape, std::vector<uint8_t>(element_count(shape), UINT8_MAX))}};
        expect_met({text(channels, " channels, ", first, " at ", place),
                    build_file(graph),
                    {{inputs, evaluate(graph, inputs)}}},
                   {1});
      }
    }
  }
}

TEST_P(Agreement, OnSumsThatWouldOverflowWithoutChunks) {
  for (const auto& [codes, depth] : {std::pair(DType::i16, 1101), std::pair(DType::u8, 70001)}) {
    expect_met_on_largest_codes(
        text("%x = input \"x\" float32[2,", depth, "]\n%w = constant float32[3,", depth, R"(] [1]
      %b = constant float32[3] [0]
      %y = conv(%x, %w, %b) {groups=1, strides=[], dilations=[], pads=[]}
      output %y)"),
        codes, {2, depth});
  }
}

}  // namespace
}  // namespace intaglio
