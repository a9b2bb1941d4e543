// The gradient of a convolution's input. With a stride of s, the inputs fall into s phases, and each phase
// meets only some taps of the kernel. So each is a small convolution of stride 1, and together they do no
// more work than the original.
#include <numeric>

#include "compiler/ops/gradients/rules.h"
#include "compiler/ops/gradients/shaping.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/ops.h"
#include "support/shape.h"

namespace intaglio::autodiff {
namespace {

using namespace ops;

/// The input positions along one axis that are equal modulo the stride.
struct Phase {
  Dim size;
  /// The kernel taps that reach the phase, from the last to the first.
  Shape taps;
  /// Through `taps[k]`, entry i of the phase feeds output `i + offset + k * dilation`.
  int64_t offset;
  int64_t dilation;
};

Phase phase_of(const Window& window, int64_t axis, Dim input_size, int64_t remainder) {
  const int64_t stride = window.strides[axis];
  const int64_t dilation = window.dilations[axis];
  Phase phase{divided_up(input_size, stride), {}, 0, dilation / std::gcd(dilation, stride)};
  for (int64_t tap = window.kernel[axis] - 1; tap >= 0; --tap) {
    const int64_t start = remainder + window.pads[axis] - tap * dilation;
    if (start % stride != 0) continue;
    if (phase.taps.empty()) phase.offset = start / stride;
    phase.taps.push_back(tap);
  }
  return phase;
}

/// From [outputs, kernel..., inputs / groups] to [inputs, the phases' taps..., outputs / groups].
Tensor transposed_weights(const Tensor& weights, int64_t groups, std::span<const Phase> phases) {
  const int64_t outputs = weights.shape().front() / groups;
  const int64_t inputs = weights.shape().back();
  const Shape strides = dense_strides(weights.shape());
  Shape shape;
  for (const Phase& phase : phases) shape.push_back(std::ssize(phase.taps));
  Shape tap_offsets;
  for_each_index(shape, [&](const Shape& index) {
    int64_t& offset = tap_offsets.emplace_back();
    for (size_t axis = 0; axis < index.size(); ++axis)
      offset += phases[axis].taps[index[axis]] * strides[axis + 1];
  });

  shape.insert(shape.begin(), groups * inputs);
  shape.push_back(outputs);
  Tensor result(DType::f32, shape);
  const std::span from = weights.values<float>();
  auto next = result.values<float>().begin();
  for (int64_t channel = 0; channel < groups * inputs; ++channel) {
    const int64_t first = channel / inputs * outputs * strides[0] + channel % inputs;
    for (const int64_t offset : tap_offsets) {
      for (int64_t output = 0; output < outputs; ++output)
        *next++ = from[first + offset + output * strides[0]];
    }
  }
  return result;
}

Node* weights_for(const Request& request, std::span<const Phase> phases) {
  const Node* original = request.node.input(1);
  const int64_t groups = request.node.integer("groups");
  Shape key = {groups};
  for (const Phase& phase : phases) {
    key.push_back(std::ssize(phase.taps));
    key.insert(key.end(), phase.taps.begin(), phase.taps.end());
  }
  Node*& weights = request.weights[{original, key}];
  if (weights == nullptr)
    weights = original->graph->add_constant(transposed_weights(*original->value, groups, phases));
  return weights;
}

/// The gradient of the inputs that lie in one phase of each axis.
Node* phase_gradient(const Request& request, std::span<const Phase> phases) {
  const size_t rank = phases.size();
  Type type = request.input()->type;
  for (size_t axis = 0; axis < rank; ++axis) type = type.with(axis + 1, phases[axis].size);

  Node* gradient = request.gradient;
  Window window{.strides = Shape(rank, 1), .pads = Shape(2 * rank)};
  Shape starts(rank);
  for (size_t axis = 0; axis < rank; ++axis) {
    const auto& [size, taps, offset, dilation] = phases[axis];
    if (taps.empty()) return constant_like(request.gradient, type, 0);
    const Dim outputs = gradient->type.dim(axis + 1);
    const int64_t margin = offset + (std::ssize(taps) - 1) * dilation;
    const int64_t begin = std::max<int64_t>(offset, 0);
    window.dilations.push_back(dilation);
    window.pads[axis] = begin - offset;
    window.pads[rank + axis] = std::max<int64_t>((size - outputs).size + margin, 0);
    // A slice before the window could be empty at some sizes, so those are cropped after it.
    if (is_size(size) || is_size(outputs)) {
      starts[axis] = begin;
      continue;
    }
    const int64_t end = std::min(size.size + margin, outputs.size);
    if (begin >= end) return constant_like(request.gradient, type, 0);
    gradient = slice(gradient, axis + 1, begin, end - begin);
  }
  Node* biases = gradient->graph->add_constant(Tensor(DType::f32, {type.shape().back()}));
  gradient = conv(gradient, weights_for(request, phases), biases, window, request.node.integer("groups"));
  for (size_t axis = 0; axis < rank; ++axis)
    gradient = crop(gradient, axis + 1, {starts[axis]}, phases[axis].size);
  return gradient;
}

/// The gradient in the phases `chosen` for the first spatial axes, and at all positions of the others.
Node* remaining_axes(const Request& request, const Window& window, std::vector<Phase>& chosen) {
  const int64_t axis = std::ssize(chosen);
  if (axis == window.rank()) return phase_gradient(request, chosen);
  const Dim size = request.input()->type.dim(axis + 1);
  std::vector<Node*> parts;
  for (int64_t remainder = 0; remainder < std::min(window.strides[axis], size.size); ++remainder) {
    chosen.push_back(phase_of(window, axis, size, remainder));
    parts.push_back(remaining_axes(request, window, chosen));
    chosen.pop_back();
  }
  return interleaved(parts, axis + 1, size);
}

}  // namespace

Node* through_conv(const Request& request) {
  if (request.index != 0 || !request.node.input(1)->is_constant()) return nullptr;
  std::vector<Phase> chosen;
  return remaining_axes(request, Window::of(request.node), chosen);
}

}  // namespace intaglio::autodiff
