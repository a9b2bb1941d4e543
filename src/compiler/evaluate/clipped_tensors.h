// Finds the tensors of a compiled file whose values go beyond what their codes cover.
#pragma once

#include "compiler/ir/graph.h"
#include "intaglio/runtime.hpp"

namespace intaglio {

struct ClippedTensor {
  /// The last of the model's nodes that compute it.
  std::string name;
  /// The SQNR that clipping alone leaves it.
  double decibels;
  /// How many times as wide the range would have to be to hold the furthest value.
  double overshoot;
};

class ClippingFinder {
 public:
  /// `graph` is the float graph, which tells a ReLU's own bounds from clipping.
  ClippingFinder(const Model& model, const Graph& graph, int threads);

  /// Returns the clipped tensors, worst first. Those that hardly clip are left out.
  std::vector<ClippedTensor> find(const TensorMap& inputs);

 private:
  struct Rounding {
    std::string name;
    std::string key;
    /// The range of the codes relative to each zero point.
    std::vector<float> lowest;
    std::vector<float> highest;
    /// The strides that map an element's index to its place in `lowest` and `highest`.
    Shape strides;
    double codes;
  };

  Model build_probe(const Model& model, const Graph& graph);

  std::vector<Rounding> roundings_;
  Session session_;
};

}  // namespace intaglio
