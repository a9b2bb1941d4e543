#include "compiler/ops/gradients/rules.h"

#include "compiler/ops/ops.h"

namespace intaglio::autodiff {
namespace {

/// From one float type to another.
Node* through_cast(const Request& request) { return request.gradient; }

struct Rule {
  const Op* op;
  Node* (*apply)(const Request&);
};

// Slices and most constant gathers are missing because `GradientSum` takes them together.
constexpr auto kRules = std::to_array<Rule>({
    {&ops::kCast, through_cast},
    {&ops::kConv, through_conv},
    {&ops::kMatMul, through_matmul},
    {&ops::kPool, through_pool},
    {&ops::kReshape, through_reshape},
    {&ops::kRegroup, through_reshape},
    {&ops::kTranspose, through_transpose},
    {&ops::kExpand, through_expand},
    {&ops::kConcat, through_concat},
    {&ops::kAppend, through_append},
    {&ops::kLimit, through_change_of_length},
    {&ops::kConform, through_change_of_length},
    {&ops::kUnlimit, through_change_of_length},
    {&ops::kGather, through_gather},
    {&ops::kGatherElements, through_gather_elements},
    {&ops::kScatter, through_scatter},
    {&ops::kReduce, through_reduce},
    {&ops::kScan, through_scan},
    {&ops::kSoftmax, through_softmax},
    {&ops::kResample, through_resample},
    {&ops::kGridSample, through_grid_sample},
});

Node* apply_rule(const Request& request) {
  if (request.node.op->function) return through_function(request);
  const auto* rule = std::ranges::find(kRules, request.node.op, &Rule::op);
  return rule != kRules.end() ? rule->apply(request) : nullptr;
}

}  // namespace

Node* by_rule(const Request& request) {
  try {
    Node* result = apply_rule(request);
    // An op may have given a bounded axis another node for the same length, which later ops would refuse.
    return result != nullptr && result->type == request.input()->type.with(DType::f32) ? result : nullptr;
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace intaglio::autodiff
