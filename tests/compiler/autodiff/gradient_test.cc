#include "compiler/autodiff/gradient.h"

#include <gtest/gtest.h>

#include <cmath>

#include "compiler/autodiff/backward.h"
#include "compiler/ops/ops.h"
#include "helpers/graphs.h"
#include "support/convert.h"

namespace intaglio::autodiff {
namespace {

double energy(const Tensor& tensor) {
  double sum = 0;
  for (const double value : to_vector<double>(tensor)) sum += value * value;
  return sum;
}

/// `body` makes %y from the list %x. Gives the sizes of the gradient's elements, since the seed's signs vary.
std::vector<float> slopes(const std::string& body, const std::vector<float>& x) {
  const Graph graph = forward_graph(text("%x = input \"x\" float32[", x.size(), "];", body));
  const TensorMap results = run_checked(with_backward_pass(graph), {{"x", Tensor({std::ssize(x)}, x)}});
  std::vector sizes = to_vector<float>(results.at("gradient x"));
  for (float& size : sizes) size = std::abs(size);
  return sizes;
}

using Floats = std::vector<float>;

TEST(Gradient, StopsAtComparisonsAndIntegers) {
  for (const char* body : {"%y = less(%x, %x)", "%i = cast(%x) {to=1}; %y = cast(%i) {to=0}",
                           "%k = constant float32[2] [1.0]; %y = select(%x, %k, %k)"}) {
    const Graph graph = with_backward_pass(forward_graph(text("%x = input \"x\" float32[2];", body)));
    EXPECT_EQ(graph.outputs().back().name, "seed y") << body;
  }
}

TEST(Gradient, PassesStraightThroughRoundings) {
  for (const char* body : {"%y = floor(%x)", "%y = ceil(%x)", "%y = round(%x)",
                           "%half = cast(%x) {to=8}; %y = cast(%half) {to=0}"}) {
    EXPECT_EQ(slopes(body, {0.3F}), Floats{1}) << body;
  }
}

TEST(Gradient, AddsNothingBeforeTheWantedValues) {
  Graph graph = forward_graph("%x = input \"x\" float32[2]; %e = exp(%x); %y = identity(%e)");
  Node* y = graph.outputs()[0].value;
  const Seed seed{y, graph.inputs()[0]};
  const size_t count = graph.nodes().size();
  EXPECT_EQ(backpropagate(graph, {&seed, 1}, y->inputs, {}), std::vector{seed.weights});
  EXPECT_EQ(graph.nodes().size(), count);
}

TEST(Gradient, TransposesSharedWeightsOnce) {
  const Graph graph = with_backward_pass(forward_graph(
      "%x = input \"x\" float32[1,3]; %a = conv(%x) [3,3]; %b = conv(%a, %a.weights, %a.biases) "
      "{groups=1, strides=[], dilations=[], pads=[]}; %y = exp(%b)"));
  const auto is_matrix = [](const Node* node) { return node->shape() == Shape{3, 3}; };
  EXPECT_EQ(std::ranges::count_if(graph.nodes(), is_matrix), 2);
}

TEST(Gradient, IsSharedAmongTies) {
  EXPECT_EQ(slopes("%y = reduce(%x) {axis=0, reduction=3}", {2, 1, 2}), (Floats{0.5, 0, 0.5}));
  EXPECT_EQ(
      slopes("%r = reshape(%x) {shape=[1,2,2,1]}; %y = pool(%r) {reduction=3, kernel=[2,2]}", {1, 1, 1, 1}),
      Floats(4, 0.25));
}

TEST(Gradient, StaysFiniteBesideInfiniteValues) {
  EXPECT_EQ(slopes("%y = sqrt(%x)", {0, 4}), (Floats{0, 0.25}));
  EXPECT_EQ(slopes("%k = constant float32[1] [0.5]; %y = pow(%x, %k)", {0}), Floats{0});
  EXPECT_EQ(slopes("%s = mul(%x, %x); %n = negate(%s); %y = softmax(%n) {axis=0}", {INFINITY, 1}), Floats(2));
  EXPECT_EQ(slopes("%k = constant float32[1] [1.0]; %d = clamp(%x) {min=1e-30, max=inf}; %y = div(%k, %d)",
                   {-1, 2}),
            (Floats{0, 0.25}));
  EXPECT_EQ(slopes("%k = constant float32[1] [0.0]; %c = less(%k, %x); %l = log(%x); %t = tanh(%l);"
                   "%y = select(%c, %t, %x)",
                   {-1, 0, 1}),
            Floats(3, 1));
}

TEST(Fallback, KeepsTheRelativeError) {
  for (const char* shape : {"4,3", "%n<=4,3"}) {
    for (const char* op : {"reduce", "scan"}) {
      const Graph graph = forward_graph(
          text("%x = input \"x\" float32[", shape, "]; %y = ", op, "(%x) {axis=0, reduction=1}"));
      const TensorMap inputs = spread_inputs(graph);
      const TensorMap results = run_checked(with_backward_pass(graph), inputs);
      const auto mean_square = [](const Tensor& tensor) { return energy(tensor) / tensor.size(); };
      const double expected = energy(results.at("seed y")) * mean_square(results.at("y"));
      EXPECT_NEAR(energy(results.at("gradient x")) * mean_square(inputs.at("x")), expected, 1e-5 * expected);
    }
  }
}

TEST(Fallback, IsZeroWithoutASignal) {
  EXPECT_EQ(slopes("%y = reduce(%x) {axis=0, reduction=1}", {0, 0}), Floats(2));
  EXPECT_EQ(slopes("%y = reduce(%x) {axis=0, reduction=1}", {INFINITY, 1}), Floats(2));
  EXPECT_EQ(slopes("%y = reduce(%x) {axis=0, reduction=1}", {}), Floats());
}

TEST(Fallback, TakesOverFromARuleThatRefusesABoundedAxis) {
  const Graph graph = forward_graph(
      "%x = input \"x\" float32[1,%n<=4,2]; %g = input \"g\" float32[1,3,1];"
      "%y = grid_sample(%x, %g) {mode=0, padding=0, align_corners=0}");
  const Graph backward = with_backward_pass(graph);
  EXPECT_GT(energy(run_checked(backward, spread_inputs(graph)).at("gradient x")), 0);
  EXPECT_EQ(energy(run_checked(backward, spread_inputs(graph, 4)).at("gradient g")), 0);
}

TEST(Gradient, RandomGraphsLowerAndRun) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    const Graph graph = random_graph(seed);
    EXPECT_TRUE(
        std::isfinite(energy(run_checked(with_backward_pass(graph), spread_inputs(graph)).at("gradient x"))));
  }
}

}  // namespace
}  // namespace intaglio::autodiff
