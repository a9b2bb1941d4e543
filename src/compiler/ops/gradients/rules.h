// The rules that take a gradient from a node's result to one of its inputs, one file for each family of ops.
// Every gradient here is float32, with the dimensions of its value.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::autodiff {

/// Transposed convolution weights, keyed by the original weights and a list of the groups and taps. Unrolled
/// loops share their weights among hundreds of nodes.
using WeightCache = std::map<std::pair<const Node*, Shape>, Node*>;

/// Asks for the gradient of one input. A rule that cannot give it returns null or throws an Error.
struct Request {
  Node& node;
  size_t index;
  /// The gradient of the node's result.
  Node* gradient;
  WeightCache& weights;

  [[nodiscard]] Node* input() const { return node.input(index); }
};

/// Only casts between float types pass a gradient.
inline Node* through_cast(const Request& request) { return request.gradient; }
Node* through_function(const Request& request);

Node* through_conv(const Request& request);
Node* through_matmul(const Request& request);
Node* through_pool(const Request& request);

Node* through_reshape(const Request& request);
Node* through_transpose(const Request& request);
Node* through_expand(const Request& request);
Node* through_concat(const Request& request);
Node* through_crop(const Request& request);
Node* through_repeat(const Request& request);
Node* through_append(const Request& request);
/// The rule of `kLimit`, `kConform` and `kUnlimit`.
Node* through_change_of_length(const Request& request);

Node* through_gather(const Request& request);
Node* through_gather_elements(const Request& request);
Node* through_scatter(const Request& request);

Node* through_reduce(const Request& request);
Node* through_scan(const Request& request);
Node* through_softmax(const Request& request);
Node* through_resample(const Request& request);

Node* through_grid_sample(const Request& request);

}  // namespace intaglio::autodiff
