// Fake quantization: a float graph in which values are rounded to the levels of their codes, so that it has a
// gradient.
#pragma once

#include "compiler/quantize/apply.h"

namespace intaglio::quantize {

/// The levels of a value's codes, as floats that broadcast over it.
struct Levels {
  Node* lowest;
  Node* highest;
  Node* scale;

  /// The nearest level.
  [[nodiscard]] Node* round(Node* x) const;
};

/// A place where a value is rounded to the lowest precision.
struct RoundingSite {
  /// An identity, which stands for the rounding.
  Node* marker;
  /// The shape that holds one element for each scale, and broadcasts over the value.
  Shape shape;
  std::vector<int> scales;
  /// Whether a sigmoid, a softmax or the like follows, with no layer between.
  bool has_narrow_reader = false;

  /// The lowest levels, the highest ones and the scales, for these ranges of all scales.
  [[nodiscard]] std::array<Tensor, 3> levels(std::span<const Range> ranges, const QuantizedType& codes,
                                             bool symmetric) const;
};

/// A float graph with a marker for each rounding that may be changed. Weights are not rounded,
/// unless a hook writes the kernels.
struct Simulation {
  /// Is told of each site's shape before its marker is added, and so can add nodes that come before that.
  using SiteHook = std::function<void(Graph& graph, const Shape& shape)>;

  /// Writes a kernel of the float graph into this one, on this input.
  using KernelHook = std::function<Node*(const Node& kernel, Node* input)>;

  Simulation(const Graph& graph, const Plan& plan, Precision precision, const SiteHook& site_hook = {},
             const KernelHook& kernel_hook = {});

  [[nodiscard]] std::vector<Node*> markers() const;

  std::vector<RoundingSite> sites;
  Rebuilt rebuilt;
};

}  // namespace intaglio::quantize
