#include "compiler/ops/recurrence.h"

#include "compiler/ops/ops.h"
#include "numerics/arithmetic.h"
#include "numerics/cells.h"

namespace intaglio::ops {
namespace {

Cell cell_of(const Node& node) { return node.integer("cell") == 0 ? Cell::gru : Cell::lstm; }

Type infer_recurrence(const Node& node) {
  const Node& inputs = *node.input(0);
  require(inputs.rank() == 3 && node.input(1)->rank() == 2,
          "a recurrence takes a batch of sequences, and a matrix");
  const int64_t width = node.input(1)->shape()[0];
  const int64_t sums = gate_count(cell_of(node)) * width;
  const Type states = inputs.type.with(2, {state_count(cell_of(node)) * width});
  require(inputs.type == states.with(DType::f32).with(2, {sums}) &&
              node.input(1)->type == Type(DType::f32, {width, sums}) &&
              node.input(2)->type == Type(DType::f32, {sums}) &&
              node.input(3)->type == Type::of(DType::f32, {states.dim(1), states.dim(2)}),
          "the weights or the state of a recurrence do not fit its inputs of ", inputs.shape());
  return states;
}

void apply_to_row(Function function, float* result, int64_t count, const float* a, const float* b) {
  for (int64_t i = 0; i < count; ++i) result[i] = evaluate_float(function, a[i], b[i]);
}

void evaluate_recurrence(const Node& node, Arguments arguments, Tensor& result) {
  const int64_t steps = result.shape()[0];
  const int64_t batch = result.shape()[1];
  const int64_t state_size = result.shape()[2];
  const int64_t width = arguments[1]->shape()[0];
  const std::span weights = arguments[1]->values<float>();
  std::vector<float> sums(arguments[1]->shape()[1]);
  for (int64_t sequence = 0; sequence < batch; ++sequence) {
    const float* state = arguments[3]->values<float>().data() + sequence * state_size;
    for (int64_t step = 0; step < steps; ++step) {
      const int64_t row = (node.integer("backwards") != 0 ? steps - 1 - step : step) * batch + sequence;
      std::ranges::fill(sums, 0.0F);
      for (size_t i = 0; i < weights.size(); ++i)
        sums[i % sums.size()] = arithmetic::fma(state[i / sums.size()], weights[i], sums[i % sums.size()]);
      float* next = result.values<float>().data() + row * state_size;
      advance(cell_of(node),
              {width, arguments[0]->values<float>().data() + row * std::ssize(sums),
               arguments[2]->values<float>().data(), state, sums.data(), next},
              apply_to_row);
      state = next;
    }
  }
}

}  // namespace

const Op kRecurrence{
    "recurrence", infer_recurrence, evaluate_recurrence, computes,
    Axes::fixed,  ignores_padding,  kEstimatedGradient,  Lowering{.is_direct = true, .inputs_with_rows = 4}};

bool has_whole_recurrences(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [](const Node* node) { return node->is(kRecurrence); });
}

}  // namespace intaglio::ops
