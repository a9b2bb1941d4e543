// Reverse-mode differentiation, written out in the graph's own primitives so that the runtime can run it.
// It serves to estimate how far an error in one value moves the outputs, so where an op has no useful
// derivative it gives an estimate and never fails.
#pragma once

#include "compiler/ir/graph.h"
#include "compiler/ops/gradients/rules.h"

namespace intaglio::autodiff {

/// One term of the scalar that is differentiated: the sum of `value * weights`. Both are floats of one type.
struct Seed {
  Node* value;
  Node* weights;
};

/// Adds to the graph a float value of the given value's type, whose elements are 1 or -1 at random.
using RandomSigns = std::function<Node*(Node* like)>;

/// Receives a value's index in `wanted` and its gradient, and returns the gradient to pass on to its inputs.
using GradientReader = std::function<Node*(size_t index, Node* gradient)>;

/// Adds the backward pass to the graph, and gives the gradient with respect to each of `wanted`, in its type.
/// An entry is null where no seed depends on the value. `read` is called as soon as each gradient exists. The
/// nodes that it adds run before the rest of the pass, so the gradient need not stay in memory.
std::vector<Node*> backpropagate(Graph& graph, std::span<const Seed> seeds, std::span<Node* const> wanted,
                                 const RandomSigns& random_signs, const GradientReader& read = {});

/// Estimates a gradient for any op, by assuming that relative error passes through the node unchanged.
Node* by_relative_error(const Request& request, const RandomSigns& random_signs);

}  // namespace intaglio::autodiff
