// Rewrites of the graph. Each keeps the graph's function, apart from the order in which floats are rounded.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::passes {

/// Nodes with the same op, inputs and attributes become one.
void merge_duplicates(Graph& graph);

/// A product with a transposed softmax on its right is transposed, since attention has it on the left.
void turn_attention(Graph& graph);

/// Moves each transpose towards the outputs until it meets its inverse. Import wraps every convolution in a
/// pair, so this is what makes a whole network channels-last.
void sink_transposes(Graph& graph);

/// A chain of reshapes, transposes and slices that only picks channels, as a channel shuffle does, becomes
/// one gather.
void select_channels(Graph& graph);

/// Activation functions that exporters spell out, such as x * sigmoid(x), become one op.
void fuse_activations(Graph& graph);

/// Pointwise ops move in front of a depth-to-space, where they fuse with the convolution. The depth-to-space
/// then copies codes instead of floats.
void hoist_pointwise(Graph& graph);

/// A constant scale or shift for each channel after a convolution goes into its weights and biases.
void fold_affine(Graph& graph);

/// Zeros joined to the borders of a convolution's input become its padding.
void fold_padding(Graph& graph);

/// A reduction with only axes of size 1 after its own moves to the last axis, where the kernel vectorizes.
void reduce_along_rows(Graph& graph);

/// Denormal constants become zero. The runtime does not flush them, and some CPUs run them 100 times slower.
void flush_denormals(Graph& graph);

/// The passes above, in the right order.
void simplify(Graph& graph);

/// Samples of images that are weighted and summed, as in deformable attention, become one op.
void fuse_sampling(Graph& graph);

/// A mask that is inverted as booleans and then used as floats becomes one minus the mask. So a comparison,
/// as in PyTorch's guard against NaN after a softmax, stays in its epilogue.
void invert_in_float(Graph& graph);

/// A threshold on the maximum of dequantized scores is tested on their codes. A gather by computed indices
/// reads codes, and dequantizes only the entries that it picks.
void filter_codes(Graph& graph);

/// A maximum over each set of points, as in a PointNet, that is then quantized becomes a max pool of codes. A
/// NaN among the points then counts as the lowest code.
void round_before_maximum(Graph& graph);

/// Vectors that one matrix multiplies, such as the points that a camera projects, become rows of one product.
void stack_vectors(Graph& graph);

/// Folds the output scale into a quantized convolution's multipliers and biases, which saves a multiplication
/// for each output. A ReLU of any slope may lie before the quantize, or a ReLU6 that saturation implies.
void fold_output_scales(Graph& graph);

/// The product of queries and keys, its scales and masks, the softmax, its guard against NaN and the product
/// with the values fuse.
void fuse_attention(Graph& graph);

/// The mean, the variance and the division of a layer normalization become one op, which takes an epilogue.
void fuse_layer_norm(Graph& graph);

/// Pointwise ops on the start of a constant list, as on a detector's anchors for a bounded size, are done
/// once on the whole list.
void fold_cropped_constants(Graph& graph);

/// The passes from `fuse_sampling` on. They come last, so that the planner, the gradients and the exports see
/// the model as its author wrote it.
void specialize(Graph& graph);

}  // namespace intaglio::passes
