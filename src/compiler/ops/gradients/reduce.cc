// The gradients of ops that combine the entries of one axis.
#include "compiler/ops/gradients/rules.h"
#include "compiler/ops/gradients/shaping.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/ops.h"

namespace intaglio::autodiff {

using namespace ops;

Node* through_reduce(const Request& request) {
  const Reduction reduction = reduction_of(request.node);
  if (reduction == Reduction::sum) return expand_to(request.gradient, request.input()->type.dims());
  if (reduction == Reduction::product) return nullptr;
  Node* wins = is_equal(request.input(), &request.node);
  return masked(wins, div(request.gradient, reduce(wins, request.node.axis(), Reduction::sum)));
}

Node* through_scan(const Request& request) {
  if (reduction_of(request.node) != Reduction::sum) return nullptr;
  // The gradient is the sum from each entry to the end. A reversed scan would need the axis to be static.
  const int64_t axis = request.node.axis();
  Node* gradient = request.gradient;
  return add(sub(reduce(gradient, axis, Reduction::sum), scan(gradient, axis, Reduction::sum)), gradient);
}

Node* through_softmax(const Request& request) {
  Node* weighted = scaled(request.gradient, &request.node);
  return sub(weighted, scaled(reduce(weighted, request.node.axis(), Reduction::sum), &request.node));
}

Node* through_resample(const Request& request) {
  const Node& node = request.node;
  if (request.index != 0) return nullptr;
  if (!node.input(1)->is_constant() || !node.input(2)->is_constant()) {
    Node* sum = constant_like(request.gradient, request.input()->type, 0);
    for (int64_t tap = 0; tap < node.input(1)->shape()[1]; ++tap) {
      const auto column = [&](size_t table) {
        return spread(squeeze(slice(node.input(table), 1, tap, 1), 1), node.axis(), node.type);
      };
      sum = scatter(sum, node.axis(), column(1), mul(request.gradient, column(2)), Reduction::sum);
    }
    return sum;
  }
  const std::span indices = node.input(1)->value->values<int64_t>();
  const std::span weights = node.input(2)->value->values<float>();
  const int64_t taps = node.input(1)->shape()[1];
  const int64_t size = request.input()->shape()[node.axis()];
  std::vector<Link> links;
  for (int64_t i = 0; i < std::ssize(indices); ++i) {
    if (weights[i] != 0) links.push_back({i / taps, checked_index(indices[i], size), weights[i]});
  }
  return linked(request.gradient, node.axis(), size, links);
}

}  // namespace intaglio::autodiff
