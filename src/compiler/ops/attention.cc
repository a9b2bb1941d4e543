#include "compiler/ops/attention.h"

#include <numeric>

#include "compiler/ir/evaluate.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/ops.h"
#include "numerics/arithmetic.h"
#include "numerics/row_codes.h"
#include "program/steps.h"

namespace intaglio::ops {
namespace {

using Nodes = std::span<Node* const>;

Type infer_attention(const Node& node) {
  require(node.inputs.size() == 3 + steps::Attention::operand_count(node.integers("functions")),
          "attention has a wrong number of inputs");
  Node scores{.op = &kMatMul, .inputs = {node.input(0), node.input(1)}};
  scores.type = kMatMul.infer(scores);
  for (Node* operand : std::span(node.inputs).subspan(3)) {
    const Node adjusted{.op = &op_for(Function::add), .inputs = {&scores, operand}};
    require(adjusted.op->infer(adjusted) == scores.type, "an operand of attention does not fit its scores");
  }
  return kMatMul.infer({.op = &kMatMul, .inputs = {&scores, node.input(2)}});
}

/// Evaluates the primitives that `spell` adds for these arguments.
Tensor evaluate_spelled(const std::vector<const Tensor*>& arguments,
                        const std::function<Node*(Nodes)>& spell) {
  Graph graph;
  std::vector<Node*> inputs;
  TensorMap tensors;
  for (const Tensor* argument : arguments) {
    inputs.push_back(graph.add_input(text(inputs.size()), {argument->dtype(), argument->shape()}));
    tensors[inputs.back()->name] = *argument;
  }
  graph.add_output("y", spell(inputs));
  return std::move(evaluate(graph, tensors).at("y"));
}

Node* spell_shares(Node* scores, Nodes operands, const Node& attention) {
  auto next = operands.begin();
  for (const int64_t number : attention.integers("functions")) {
    const auto function = static_cast<Function>(number);
    const bool selects = function == Function::select;
    scores = scores->graph->add(
        op_for(function), selects ? std::vector{next[0], next[1], scores} : std::vector{scores, next[0]});
    next += selects ? 2 : 1;
  }
  return softmax(scores, scores->rank() - 1);
}

void evaluate_attention(const Node& node, Arguments arguments, Tensor& result) {
  result = evaluate_spelled({arguments.begin(), arguments.end()}, [&](Nodes inputs) {
    Graph& graph = *inputs[0]->graph;
    Node* shares = spell_shares(graph.add(kMatMul, {inputs[0], inputs[1]}), inputs.subspan(3), node);
    if (node.integer("guarded") != 0) shares = where(compare(Function::equal, shares, shares), shares, 0.0);
    return graph.add(kMatMul, {shares, inputs[2]});
  });
}

struct CodedRow {
  /// Without the zero point.
  std::vector<int32_t> codes;
  float scale;
};

/// The matrices are repeated to fill the batch axes of `product`.
std::vector<CodedRow> code_rows(const Tensor& matrices, Shape product, arithmetic::RowCodes kind) {
  std::copy(matrices.shape().end() - 2, matrices.shape().end(), product.end() - 2);
  const Tensor all = broadcast_to(matrices, product);
  const int64_t length = product.back();
  std::vector<CodedRow> rows(element_count(std::span(product).first(product.size() - 1)));
  for (int64_t index = 0; index < std::ssize(rows); ++index) {
    const std::span values = all.values<float>().subspan(index * length, length);
    float largest = 0;
    for (const float value : values) largest = arithmetic::larger(std::fabs(value), largest);
    rows[index].scale = largest / kind.highest;
    for (int64_t i = 0; i < length; ++i) {
      const float scaled =
          arithmetic::scale_and_clamp(values[i], kind.highest / largest, kind.lowest, kind.highest);
      const float offset = kind.is_dithered ? arithmetic::kDither[i % arithmetic::kDitherPeriod] : 0;
      rows[index].codes.push_back(static_cast<int32_t>(arithmetic::round_to_even(scaled + offset)));
    }
  }
  return rows;
}

/// `left` times the transpose of `right`, with a scale for each row of either.
Tensor multiply_rows(const Tensor& left, arithmetic::RowCodes kind, const Tensor& right, const Shape& shape) {
  const std::vector<CodedRow> left_rows = code_rows(left, shape, kind);
  const std::vector<CodedRow> right_rows = code_rows(right, shape, arithmetic::kSignedRows);
  const int64_t rows = shape[shape.size() - 2];
  const int64_t columns = shape.back();
  Tensor result(DType::f32, shape);
  for (int64_t i = 0; i < result.size(); ++i) {
    const CodedRow& a = left_rows[i / columns];
    const CodedRow& b = right_rows[i / columns / rows * columns + i % columns];
    const int32_t weight = std::reduce(b.codes.begin(), b.codes.end());
    const int32_t sum =
        std::inner_product(a.codes.begin(), a.codes.end(), b.codes.begin(), kind.zero_point * weight);
    const float bias = -(static_cast<float>(kind.zero_point) * static_cast<float>(weight)) * b.scale;
    result.values<float>()[i] = arithmetic::fma(static_cast<float>(sum), b.scale, bias) * a.scale;
  }
  return result;
}

Node* mean_row(Node* rows) {
  const int64_t axis = rows->rank() - 2;
  return div(reduce(rows, axis, Reduction::sum), std::max<double>(rows->shape()[axis], 1));
}

Node* centred(Node* rows) { return sub(rows, mean_row(rows)); }

void evaluate_quantized_attention(const Node& node, Arguments arguments, Tensor& result) {
  const Tensor keys = evaluate_spelled({arguments[1]}, [](Nodes x) { return centred(swap_last_axes(x[0])); });
  const Tensor values =
      evaluate_spelled({arguments[2]}, [](Nodes x) { return swap_last_axes(centred(x[0])); });

  Shape shape = result.shape();
  shape.back() = arguments[1]->shape().back();
  const Tensor scores = multiply_rows(*arguments[0], arithmetic::kOffsetRows, keys, shape);
  std::vector<const Tensor*> adjusted(arguments.begin() + 2, arguments.end());
  adjusted.front() = &scores;
  const Tensor shares =
      evaluate_spelled(adjusted, [&](Nodes x) { return spell_shares(x[0], x.subspan(1), node); });

  const Tensor mixed = multiply_rows(shares, arithmetic::kPositiveRows, values, result.shape());
  result = evaluate_spelled({&mixed, arguments[2], &shares}, [&](Nodes x) {
    Node* total = reduce(x[2], x[2]->rank() - 1, Reduction::sum);
    return where(compare(Function::equal, total, total), add(x[0], mean_row(x[1])),
                 node.integer("guarded") != 0 ? 0.0 : NAN);
  });
}

}  // namespace

const Op kAttention{"attention", infer_attention, evaluate_attention, computes,
                    Axes::fixed, kOwnPadding,     kEstimatedGradient, kOwnLowering};

const Op kQuantizedAttention{
    "quantized_attention", infer_attention, evaluate_quantized_attention, computes,
    Axes::fixed,           kOwnPadding,     kEstimatedGradient,           kOwnLowering};

}  // namespace intaglio::ops
