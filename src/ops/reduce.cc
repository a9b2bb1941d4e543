#include "ops/reduce.h"

#include "base/arithmetic.h"
#include "ops/indexing.h"

namespace intaglio::ops {
namespace {

using arithmetic::combine;

/// Replaces each line along `axis` by `transform(line)`.
template <class T, class Transform>
void map_lines(const Tensor& x, int64_t axis, Tensor& result, Transform transform) {
  const auto [outer, size, inner] = split_at(x.shape(), axis);
  const std::span from = x.values<T>();
  const std::span to = result.values<T>();
  std::vector<T> line(size);
  for (int64_t i = 0; i < outer * inner; ++i) {
    for (int64_t k = 0; k < size; ++k) line[k] = from[(i / inner * size + k) * inner + i % inner];
    const std::vector<T> mapped = transform(line);
    for (int64_t k = 0; k < std::ssize(mapped); ++k)
      to[(i / inner * std::ssize(mapped) + k) * inner + i % inner] = mapped[k];
  }
}

/// Element i joins partial result i % `count`; then the upper half of those joins the lower until one is
/// left.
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
  require_dtype(*node.input(0), DType::f32);
  require(static_cast<size_t>(node.integer("reduction")) < kReductionCount, "an unknown reduction");
  return node.input(0)->type.with(node.axis(), {1});
}

void evaluate_reduce(const Node& node, Arguments arguments, Tensor& result) {
  const auto reduction = static_cast<Reduction>(node.integer("reduction"));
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
    for (float& value : line) value = arithmetic::exp(value - greatest);
    const float inverse_sum = 1 / reduce_in_partials(line, Reduction::sum, arithmetic::kPartials);
    for (float& value : line) value *= inverse_sum;
    return line;
  });
}

Type infer_resample(const Node& node) {
  const Node& indices = *node.input(1);
  require_dtype(*node.input(0), DType::f32);
  require_dtype(indices, DType::i64);
  require_static(*node.input(0), node.axis(), "an interpolation");
  require(indices.rank() == 2 && node.input(2)->type == indices.type.with(DType::f32),
          "the tables of a resample do not fit");
  return node.input(0)->type.with(node.axis(), {indices.shape()[0]});
}

void evaluate_resample(const Node& node, Arguments arguments, Tensor& result) {
  const std::span indices = arguments[1]->values<int64_t>();
  const std::span weights = arguments[2]->values<float>();
  const int64_t taps = arguments[1]->shape()[1];
  map_lines<float>(*arguments[0], node.axis(), result, [&](const std::vector<float>& line) {
    std::vector<float> sums(arguments[1]->shape()[0]);
    for (size_t i = 0; i < indices.size(); ++i) {
      sums[i / taps] =
          arithmetic::fma(weights[i], line[checked_index(indices[i], std::ssize(line))], sums[i / taps]);
    }
    return sums;
  });
}

}  // namespace

const Op kReduce{"reduce", infer_reduce, evaluate_reduce};
const Op kSoftmax{"softmax", infer_softmax, evaluate_softmax};
const Op kResample{"resample", infer_resample, evaluate_resample};

Node* reduce(Node* x, int64_t axis, Reduction reduction) {
  if (x->type.dim(axis) == Dim{1}) return x;
  return x->graph->add(kReduce, {x}, {{"axis", axis}, {"reduction", static_cast<int64_t>(reduction)}});
}

Node* softmax(Node* x, int64_t axis) { return x->graph->add(kSoftmax, {x}, {{"axis", axis}}); }

Node* resample(Node* x, int64_t axis, Node* indices, Node* weights) {
  return x->graph->add(kResample, {x, indices, weights}, {{"axis", axis}});
}

}  // namespace intaglio::ops
