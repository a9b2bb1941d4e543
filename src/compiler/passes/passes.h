// Rewrites of the graph. Each keeps its function, apart from the order in which floats are rounded.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::passes {

/// Nodes with the same op, inputs and attributes become one.
void merge_duplicates(Graph& graph);

/// A product with a transposed softmax on its right is turned around, since attention has the softmax on the
/// left.
void turn_attention(Graph& graph);

/// Moves each transpose towards the outputs until it meets its inverse. Import wraps every convolution in a
/// pair, so this is what makes a whole network channels-last.
void sink_transposes(Graph& graph);

/// A chain of reshapes, transposes and slices that only picks channels, as a channel shuffle does, becomes
/// one gather.
void select_channels(Graph& graph);

/// Activation functions that exporters spell out, such as x * sigmoid(x), become one op.
void fuse_activations(Graph& graph);

/// Pointwise work after a depth-to-space moves before it, where it fuses with the convolution and the copy
/// moves codes.
void hoist_pointwise(Graph& graph);

/// A constant scale or shift for each channel after a convolution goes into its weights and biases.
void fold_affine(Graph& graph);

/// Zeros joined to the borders of a convolution's input become its padding.
void fold_padding(Graph& graph);

/// A reduction that only axes of size 1 follow becomes one of the last axis, whose kernel fills its vectors.
void reduce_along_rows(Graph& graph);

/// Denormal constants become zero. The runtime does not flush them, and some CPUs are a hundred times slower
/// on them.
void flush_denormals(Graph& graph);

/// The passes above, in the right order.
void simplify(Graph& graph);

/// Samples of images that are weighted and summed, as in deformable attention, become one op.
void fuse_sampling(Graph& graph);

/// Whether the best of some dequantized scores passes a threshold is decided on their codes, and a gather by
/// computed indices takes codes and dequantizes only those.
void filter_codes(Graph& graph);

/// A maximum over each set of points, as in a PointNet, that is then rounded becomes a pool of codes. A NaN
/// among the points then counts as the lowest code.
void round_before_maximum(Graph& graph);

/// Vectors that one matrix multiplies, as a camera's does its points, become the rows of one product.
void stack_vectors(Graph& graph);

/// A convolution that is rounded at once, or after a ReLU of any slope or a ReLU6 that the rounding implies,
/// gives its result in units of the scale. That saves a multiplication for each output.
void fold_output_scales(Graph& graph);

/// A product of queries and keys, its scales and masks, a softmax and the product with the values become one
/// op.
void fuse_attention(Graph& graph);

/// The passes from `fuse_sampling` on. They come last, so that the planner, the gradients and the exports see
/// the model as its author wrote it.
void specialize(Graph& graph);

}  // namespace intaglio::passes
