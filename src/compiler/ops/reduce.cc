#include "compiler/ops/reduce.h"

#include "compiler/ops/gradients/rules.h"
#include "compiler/ops/indexing.h"
#include "numerics/integer_arithmetic.h"
#include "support/dtype.h"

namespace intaglio::ops {
namespace {

using arithmetic::combine;

/// Element i joins partial result i % `count`. The partial results are then folded in halves, down to one.
float reduce_in_partials(const std::vector<float>& line, Reduction reduction, size_t count) {
  std::vector<float> partials(count, arithmetic::start_of(reduction));
  for (size_t i = 0; i < line.size(); ++i)
    partials[i % count] = combine(reduction, partials[i % count], line[i]);
  for (size_t half = count / 2; half > 0; half /= 2) {
    for (size_t i = 0; i < half; ++i) partials[i] = combine(reduction, partials[i], partials[i + half]);
  }
  return partials[0];
}

Type infer_reduce(const Node& node) {
  require(node.input(0)->dtype() == DType::f32 || !is_float(node.input(0)->dtype()), "it cannot compute in ",
          node.input(0)->dtype());
  require(static_cast<size_t>(node.integer("reduction")) < kReductionCount, "an unknown reduction");
  return node.input(0)->type.with(node.axis(),
                                  node.is(kScan) ? node.input(0)->type.dim(node.axis()) : Dim{1});
}

/// Combines the entries in order, for a scan or a reduction of integers.
void evaluate_in_order(const Node& node, Arguments arguments, Tensor& result) {
  const Reduction reduction = reduction_of(node);
  visit_dtype(node.dtype(), [&]<class T>(T) {
    map_lines<T>(*arguments[0], node.axis(), result, [&](std::vector<T> line) {
      T so_far = arithmetic::start_value<T>(reduction);
      for (auto&& value : line) value = so_far = arithmetic::combine_values<T>(reduction, so_far, value);
      return node.is(kScan) ? line : std::vector<T>{so_far};
    });
  });
}

void evaluate_reduce(const Node& node, Arguments arguments, Tensor& result) {
  if (node.dtype() != DType::f32) return evaluate_in_order(node, arguments, result);
  const Reduction reduction = reduction_of(node);
  const size_t partials = node.axis() == node.rank() - 1 ? arithmetic::kPartials : 1;
  map_lines<float>(*arguments[0], node.axis(), result, [&](const std::vector<float>& line) {
    return std::vector{reduce_in_partials(line, reduction, partials)};
  });
}

Type infer_softmax(const Node& node) {
  require_dtype(*node.input(0), DType::f32);
  return node.input(0)->type.with(node.axis(), node.input(0)->type.dim(node.axis()));
}

void evaluate_softmax(const Node& node, Arguments arguments, Tensor& result) {
  map_lines<float>(*arguments[0], node.axis(), result, [](std::vector<float> line) {
    const float greatest = reduce_in_partials(line, Reduction::max, arithmetic::kPartials);
    for (float& value : line) value = arithmetic::decay(value - greatest);
    const float inverse_sum = 1 / reduce_in_partials(line, Reduction::sum, arithmetic::kPartials);
    for (float& value : line) value *= inverse_sum;
    return line;
  });
}

Type infer_standardize(const Node& node) {
  require_dtype(*node.input(0), DType::f32);
  require(node.input(0)->rank() > 0, "a scalar has no axis to normalize");
  return node.input(0)->type;
}

void evaluate_standardize(const Node& node, Arguments arguments, Tensor& result) {
  const auto mean_of = [](const std::vector<float>& line) {
    return reduce_in_partials(line, Reduction::sum, arithmetic::kPartials) / static_cast<float>(line.size());
  };
  map_lines<float>(*arguments[0], node.rank() - 1, result, [&](std::vector<float> line) {
    const float mean = mean_of(line);
    std::vector<float> squares;
    for (float& value : line) {
      value -= mean;
      squares.push_back(value * value);
    }
    const float factor = 1 / arithmetic::square_root(mean_of(squares) + node.real("epsilon"));
    for (float& value : line) value *= factor;
    return line;
  });
}

Type infer_resample(const Node& node) {
  const Node& indices = *node.input(1);
  require_dtype(*node.input(0), DType::f32);
  require_dtype(indices, DType::i64);
  if (indices.is_constant()) require_static(*node.input(0), node.axis(), "an interpolation");
  require(indices.rank() == 2 && node.input(2)->type == indices.type.with(DType::f32),
          "the tables of a resample do not fit");
  return node.input(0)->type.with(node.axis(), indices.type.dim(0));
}

void evaluate_resample(const Node& node, Arguments arguments, Tensor& result) {
  const std::span indices = arguments[1]->values<int64_t>();
  const std::span weights = arguments[2]->values<float>();
  const int64_t taps = arguments[1]->shape()[1];
  map_lines<float>(*arguments[0], node.axis(), result, [&](const std::vector<float>& line) {
    std::vector<float> sums(arguments[1]->shape()[0]);
    for (size_t i = 0; i < indices.size() && !line.empty(); ++i) {
      sums[i / taps] =
          arithmetic::fma(weights[i], line[checked_index(indices[i], std::ssize(line))], sums[i / taps]);
    }
    return sums;
  });
}

std::optional<Neutral> start_of_reduction(const Node& node, size_t /*input*/) {
  return Neutral{arithmetic::start_of(reduction_of(node)), node.axis()};
}

std::optional<Neutral> lowest_logit(const Node& node, size_t /*input*/) {
  return Neutral{-INFINITY, node.axis()};
}

}  // namespace

const Op kReduce{"reduce",        infer_reduce,       evaluate_reduce,          computes,
                 Axes::along_one, start_of_reduction, autodiff::through_reduce, kOwnLowering};
const Op kScan{"scan",          infer_reduce,    evaluate_in_order,      computes,
               Axes::along_one, ignores_padding, autodiff::through_scan, kOwnLowering};
const Op kSoftmax{"softmax",       infer_softmax, evaluate_softmax,          computes,
                  Axes::along_one, lowest_logit,  autodiff::through_softmax, kOwnLowering};
const Op kStandardize{"standardize", infer_standardize, evaluate_standardize, computes,
                      Axes::fixed,   ignores_padding,   kEstimatedGradient,   kOwnLowering};
const Op kResample{"resample",      infer_resample,  evaluate_resample,          computes,
                   Axes::along_one, ignores_padding, autodiff::through_resample, kOwnLowering};

Reduction reduction_of(const Node& node) { return static_cast<Reduction>(node.integer("reduction")); }

Node* reduce(Node* x, int64_t axis, Reduction reduction) {
  if (x->type.dim(axis) == Dim{1}) return x;
  return x->graph->add(kReduce, {x}, {{"axis", axis}, {"reduction", static_cast<int64_t>(reduction)}});
}

Node* scan(Node* x, int64_t axis, Reduction reduction) {
  return x->graph->add(kScan, {x}, {{"axis", axis}, {"reduction", static_cast<int64_t>(reduction)}});
}

Node* softmax(Node* x, int64_t axis) { return x->graph->add(kSoftmax, {x}, {{"axis", axis}}); }

Node* resample(Node* x, int64_t axis, Node* indices, Node* weights) {
  return x->graph->add(kResample, {x, indices, weights}, {{"axis", axis}});
}

}  // namespace intaglio::ops
