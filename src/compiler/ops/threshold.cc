#include "compiler/ops/threshold.h"

#include "compiler/ops/indexing.h"
#include "compiler/ops/ops.h"
#include "support/convert.h"

namespace intaglio::ops {
namespace {

Type infer_any_at_least(const Node& node) {
  const Node& codes = *node.input(0);
  require(holds_activations(codes.dtype()) && codes.rank() > 0 && node.input(1)->is_constant() &&
              node.input(1)->type == Type(DType::i32, {codes.shape().back()}),
          "it takes codes, and a constant threshold for each column");
  require_static(codes, codes.rank() - 1, "a threshold");
  return codes.type.with(DType::boolean).with(codes.rank() - 1, {1});
}

void evaluate_any_at_least(const Node& /*node*/, Arguments arguments, Tensor& result) {
  const std::vector<int32_t> codes = to_vector<int32_t>(*arguments[0]);
  const std::span thresholds = arguments[1]->values<int32_t>();
  for (size_t i = 0; i < codes.size(); ++i) {
    if (codes[i] >= thresholds[i % thresholds.size()]) result.bytes()[i / thresholds.size()] = std::byte{1};
  }
}

const Node* before_reshapes(const Node* value) {
  while (value->is(kReshape) || value->is(Function::identity) ||
         (value->is(kTranspose) && moves_nothing(value->input(0)->shape(), value->integers("order")))) {
    value = value->input(0);
  }
  return value;
}

}  // namespace

const Op kAnyAtLeast{"filter",    infer_any_at_least, evaluate_any_at_least, computes,
                     Axes::fixed, ignores_padding,    kEstimatedGradient,    kOwnLowering};

std::optional<ThresholdTest> threshold_test(const Node& node) {
  if (!node.is(kCast) || node.dtype() != DType::boolean || !node.type.is_static()) return std::nullopt;
  const Node& comparison = *before_reshapes(node.input(0));
  if (!comparison.is(Function::less) && !comparison.is(Function::less_equal)) return std::nullopt;
  const std::optional threshold = comparison.input(0)->uniform_value();
  const Node* maximum = before_reshapes(comparison.input(1));
  if (!threshold || !is_reduction(*maximum, kReduce, Reduction::max) || maximum->dtype() != DType::f32 ||
      maximum->size() != node.size()) {
    return std::nullopt;
  }
  return ThresholdTest{maximum, static_cast<float>(*threshold), comparison.is(Function::less)};
}

}  // namespace intaglio::ops
