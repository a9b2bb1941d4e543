// Ops that slide a window over a channels-last tensor: [batch, spatial axes..., channels].
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::ops {

/// (x, weights, biases) {groups, strides, dilations, pads}. The weights are [outputs, kernel..., inputs /
/// groups]. With no kernel axes this is a product with a matrix, and x may have any number of leading axes.
extern const Op kConv;
/// (codes, weights, biases, multipliers, zero points), with the attributes of `kConv` and {chunk}: the number
/// of products in each integer sum, or 0 for all of them. Weights are int8, or may be int16 where the codes
/// are. The result is float.
extern const Op kQuantizedConv;
/// (x) {reduction, kernel, strides, dilations, pads}. The reduction is a sum or a maximum; padding takes no
/// part. A maximum also takes codes.
extern const Op kPool;

/// Each list has an entry for each spatial axis. `pads` has two: all leading pads, then all trailing ones.
struct Window {
  Shape kernel;
  Shape strides;
  Shape dilations;
  Shape pads;

  static Window of(const Node& node);

  [[nodiscard]] int64_t rank() const { return std::ssize(kernel); }
  /// How many input positions the dilated kernel spans.
  [[nodiscard]] int64_t extent(int64_t axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }
  [[nodiscard]] int64_t output_size(int64_t axis, int64_t input_size) const;
  /// The input is static, or a size.
  [[nodiscard]] Dim output_dim(int64_t axis, Dim input) const;
  /// The shortest input that holds one window. It is 0 or less if the padding alone does.
  [[nodiscard]] int64_t least_input(int64_t axis) const {
    return extent(axis) - pads[axis] - pads[rank() + axis];
  }
  /// Throws unless the lists fit together and their values are in range.
  void check() const;
};

/// The kernel's size comes from the weights, and `window.kernel` is ignored.
Node* conv(Node* x, Node* weights, Node* biases, const Window& window = {}, int64_t groups = 1);
Node* pool(Node* x, Reduction reduction, const Window& window);

/// Whether a convolution has one output for each channel, which reads that channel alone.
bool is_depthwise(const Node& conv);

}  // namespace intaglio::ops
