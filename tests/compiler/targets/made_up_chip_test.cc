// The planner and the export serve hardware that they have never heard of, from its description alone.
#include <gmock/gmock.h>

#include "compiler/compile.h"
#include "compiler/evaluate/error_meter.h"
#include "compiler/ir/evaluate.h"
#include "compiler/ops/ops.h"
#include "exports/onnx/graphs.h"
#include "exports/onnx/to_onnx.h"
#include "helpers/graphs.h"
#include "helpers/tensors.h"
#include "program/metadata.h"
#include "samples/sources/sample_spool.h"
#include "support/convert.h"

namespace intaglio {
namespace {

using testing::Contains;
using testing::Each;
using testing::Field;
using testing::HasSubstr;

/// It has zero points and only one precision. It fuses a convolution with a tanh, but not with a Relu.
TargetDescription made_up_chip(OperandTypes types = {kUint8Activations}) {
  return {.name = "made-up",
          .rungs = {{Precision::int8, {types, {1, 1, 1}}}},
          .has_zero_points = true,
          .fuses = [](const Node& value, const Node& reader) {
            return value.is(ops::kConv) && reader.is(Function::tanh);
          }};
}

const Graph& network() {
  static const Graph graph = graph_of(R"(
    %x = input "x" float32[1,8,8,6]
    %a = conv(%x) [8,3,3,6]
    %b = tanh(%a)
    %c = conv(%b) [8,1,1,8]
    %d = relu(%c)
    %y = conv(%d) [4,1,1,8]
    output %y)");
  return graph;
}

Compilation compile_for(const TargetDescription& target, const CompileOptions& options = {}) {
  const auto open = [](const onnx::SourceModel&, CompileSummary&) {
    auto spool = std::make_unique<SampleSpool>();
    for (uint64_t seed = 0; seed < 8; ++seed) spool->add(random_inputs(network(), seed));
    return spool;
  };
  const TargetChoice choice{target.name, [&](const std::string&) { return target; }};
  return compile_model(exports::to_onnx(network(), {}).model, open, options, {.target = choice});
}

double sqnr_between(const Model& wanted, const Model& found) {
  const TensorMap inputs = random_inputs(network(), 0);
  ErrorMeter meter;
  meter.add(Session(wanted).run(inputs).begin()->second, Session(found).run(inputs).begin()->second);
  return meter.result("").decibels;
}

/// The Q/DQ export, compiled as any model that comes with its scales is.
Model reimported(const Compilation& compilation) {
  std::vector<std::string> notes;
  const Graph marked = exports::qdq_graph(compilation.stages(), {}, notes);
  return compile_model(exports::to_onnx(marked, {.writes_marks = true}).model, no_samples, {}).model();
}

TEST(MadeUpChip, RoundsWhereItDoesNotFuseWithOneAsymmetricScale) {
  const Compilation compilation = compile_for(made_up_chip());
  const Planned& planned = compilation.stages().quantized.planned;
  std::vector<std::string_view> rounded;
  for (const size_t id : planned.plan.structure.rounded)
    rounded.push_back(planned.graph.nodes()[id]->op->name);
  EXPECT_THAT(rounded, testing::ElementsAre("input", "tanh", "conv", "clamp"));

  const Node& relu = *planned.graph.nodes()[planned.plan.structure.rounded.back()];
  const std::vector<int>& numbers = planned.plan.structure.coded.at(relu.id).scales;
  EXPECT_THAT(numbers, Each(numbers[0]));
  EXPECT_EQ(planned.plan.coding_of(relu)->params[numbers[0]].zero_point, 0);
  EXPECT_EQ(compilation.model().metadata().at(kTargetNameKey), "made-up");
}

TEST(MadeUpChip, NeverGetsAPrecisionThatItLacks) {
  for (const CompileOptions& options :
       {CompileOptions{.target_decibels = 90}, {.precision = Precision::int16}}) {
    const Compilation compilation = compile_for(made_up_chip(), options);
    EXPECT_THAT(compilation.stages().quantized.planned.plan.groups,
                Each(Field(&quantize::GroupChoice::precision, Precision::int8)));
    EXPECT_THAT(compilation.summary().notes,
                Contains(HasSubstr(options.target_decibels ? "is not met" : "has no int16")));
  }
}

TEST(MadeUpChip, ItsExportComputesWhatItsFileDoes) {
  const Compilation compilation = compile_for(made_up_chip());
  EXPECT_GT(compilation.summary().errors.at(0).decibels, 25);
  EXPECT_GT(sqnr_between(compilation.model(), reimported(compilation)), 60);
}

TEST(MadeUpType, EveryCodeStaysWithinItsBits) {
  const QuantizedType activations{6, 0, 63, DType::u8};
  const Compilation compilation = compile_for(made_up_chip({activations, {5, -15, 15, DType::i8}}));
  Graph graph = compilation.stages().quantized.graph.clone();
  graph.clear_outputs();
  for (Node* node : graph.nodes()) {
    if (node->is(ops::kQuantize)) graph.add_output(text(node->id), node);
    if (!node->is(ops::kQuantizedConv)) continue;
    const auto [least, most] = std::ranges::minmax(to_vector<int32_t>(*node->input(1)->value));
    EXPECT_EQ(std::max(-least, most), 15);
  }
  ASSERT_EQ(graph.outputs().size(), 4U);

  // These go far beyond the calibrated ranges.
  TensorMap inputs = random_inputs(network(), 0);
  for (float& value : inputs.at("x").values<float>()) value *= 100;
  int32_t highest = 0;
  for (const auto& [name, codes] : evaluate(graph, inputs))
    highest = std::max(highest, std::ranges::max(to_vector<int32_t>(codes)));
  EXPECT_EQ(highest, activations.max);
  EXPECT_GT(compilation.summary().errors.at(0).decibels, 15);
  EXPECT_GT(sqnr_between(compilation.model(), reimported(compilation)), 60);
}

}  // namespace
}  // namespace intaglio
