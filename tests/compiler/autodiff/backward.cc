#include "compiler/autodiff/backward.h"

#include <gtest/gtest.h>

#include <cmath>

#include "compiler/autodiff/gradient.h"
#include "compiler/ir/evaluate.h"
#include "compiler/lower/build.h"
#include "compiler/ops/ops.h"
#include "helpers/graphs.h"
#include "helpers/random.h"
#include "helpers/tensors.h"
#include "support/convert.h"
#include "support/dtype.h"

namespace intaglio::autodiff {
namespace {

Node* signs_like(const Node* like, Random& random) {
  std::vector<float> values(like->size());
  for (float& value : values) value = random.below(2) == 0 ? 1 : -1;
  Node* signs = like->graph->add_constant(convert(Tensor(like->shape(), values), like->dtype()));
  for (const int64_t axis : like->type.bounded_axes()) signs = ops::limit(signs, axis, like->type.dim(axis));
  return signs;
}

double seeded_sum(const Graph& forward, const TensorMap& inputs, const Tensor& seed) {
  const std::vector y = to_vector<double>(evaluate(forward, inputs).at("y"));
  double sum = 0;
  for (size_t i = 0; i < y.size(); ++i) sum += y[i] * seed.values<float>()[i];
  return sum;
}

}  // namespace

Graph forward_graph(std::string source) {
  std::ranges::replace(source, ';', '\n');
  return graph_of(source + "\noutput %y");
}

Graph with_backward_pass(const Graph& forward) {
  Graph graph = forward.clone();
  Random random;
  const RandomSigns random_signs = [&](Node* like) { return signs_like(like, random); };
  std::vector<Seed> seeds;
  for (const auto& [name, value] : std::vector(graph.outputs())) {
    if (!is_float(value->dtype())) continue;
    seeds.push_back({value, random_signs(value)});
    graph.add_output("seed " + name, seeds.back().weights);
  }
  const std::vector gradients = backpropagate(graph, seeds, graph.inputs(), random_signs);
  for (size_t i = 0; i < gradients.size(); ++i) {
    if (gradients[i] == nullptr) continue;
    EXPECT_TRUE(gradients[i]->type == graph.inputs()[i]->type);
    graph.add_output("gradient " + graph.inputs()[i]->name, gradients[i]);
  }
  graph.prune();
  return graph;
}

TensorMap spread_inputs(const Graph& graph, int64_t shortfall) {
  Random random;
  TensorMap inputs;
  for (const Node* input : graph.inputs()) {
    Shape shape = input->shape();
    for (const int64_t axis : input->type.bounded_axes()) shape[axis] -= shortfall;
    std::vector<double> values(element_count(shape));
    const double start = 0.5 + 0.3 * random.real();
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = is_float(input->dtype()) ? 2 * (start + i) / values.size() - 1 : random.below(5) - 2;
      std::swap(values[i], values[random.below(i + 1)]);
    }
    inputs[input->name] = convert(Tensor(shape, values), input->dtype());
  }
  return inputs;
}

TensorMap run_checked(const Graph& graph, const TensorMap& inputs) {
  TensorMap results = Session(build_model(graph), 1).run(inputs);
  EXPECT_EQ(difference(evaluate(graph, inputs), results), "");
  return results;
}

void expect_exact(const std::string& source) {
  SCOPED_TRACE(source);
  constexpr float kStep = 0x1p-10F;
  const Graph forward = forward_graph(source);
  TensorMap inputs = spread_inputs(forward);
  const TensorMap results = run_checked(with_backward_pass(forward), inputs);
  for (auto& [name, input] : inputs) {
    if (input.dtype() != DType::f32) continue;
    const Tensor& found = results.at("gradient " + name);
    ASSERT_EQ(found.shape(), input.shape());
    for (int64_t i = 0; i < input.size(); ++i) {
      float& element = input.values<float>()[i];
      const float original = std::exchange(element, element + kStep);
      const double ahead = seeded_sum(forward, inputs, results.at("seed y"));
      element = original - kStep;
      const double slope = (ahead - seeded_sum(forward, inputs, results.at("seed y"))) / (2 * kStep);
      element = original;
      ASSERT_NEAR(found.values<float>()[i], slope, 3e-3 * (1 + std::abs(slope))) << name << "[" << i << "]";
    }
  }
}

}  // namespace intaglio::autodiff
