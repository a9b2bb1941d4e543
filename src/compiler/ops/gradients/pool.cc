// A pool is separable, so its gradient goes back through one axis at a time. That costs the sum of the
// kernel's sides, and not their product.
#include <cmath>

#include "compiler/ops/gradients/rules.h"
#include "compiler/ops/gradients/shaping.h"
#include "compiler/ops/ops.h"
#include "support/shape.h"

namespace intaglio::autodiff {
namespace {

using namespace ops;

/// A window along one axis of the tensor.
struct Side {
  int64_t axis;
  int64_t taps;
  int64_t stride;
  int64_t dilation;
  int64_t pad;

  [[nodiscard]] int64_t extent() const { return (taps - 1) * dilation + 1; }
};

Side side_of(const Window& window, int64_t axis) {
  return {axis + 1, window.kernel[axis], window.strides[axis], window.dilations[axis], window.pads[axis]};
}

Window along_one_axis(const Window& window, int64_t axis) {
  const Shape ones(window.rank(), 1);
  Window result{ones, ones, ones, Shape(2 * window.rank())};
  result.kernel[axis] = window.kernel[axis];
  result.strides[axis] = window.strides[axis];
  result.dilations[axis] = window.dilations[axis];
  for (const int64_t end : {axis, window.rank() + axis}) result.pads[end] = window.pads[end];
  return result;
}

Node* through_sums(Node* gradient, const Side& side, int64_t size) {
  std::vector<Link> links;
  for (int64_t output = 0; output < gradient->shape()[side.axis]; ++output) {
    for (int64_t tap = 0; tap < side.taps; ++tap) {
      const int64_t place = output * side.stride + tap * side.dilation - side.pad;
      if (place >= 0 && place < size) links.push_back({output, place});
    }
  }
  return linked(gradient, side.axis, size, links);
}

/// Each window's gradient is shared among the inputs that equal its maximum.
Node* through_maxima(Node* gradient, const Side& side, Node* x, Node* maxima) {
  const auto [axis, taps, stride, dilation, pad] = side;
  const int64_t size = x->shape()[axis];
  const int64_t outputs = maxima->shape()[axis];
  // The padded input is cut into blocks of one stride. A window starts in one, and reaches into some more.
  const int64_t reach = (side.extent() - 1) / stride;
  const int64_t blocks = std::max(outputs + reach, ceil_div(pad + size, stride));
  x = padded(x, axis, pad, blocks * stride - pad - size, -INFINITY);

  Node* ties = nullptr;
  for (int64_t tap = 0; tap < taps; ++tap)
    accumulate(ties, is_equal(slice(x, axis, tap * dilation, outputs, stride), maxima));
  Node* shares = padded(div(gradient, max(ties, 1.0)), axis, reach, blocks - outputs);
  maxima = padded(maxima, axis, reach, blocks - outputs);

  std::vector<Node*> phases(stride);
  for (int64_t tap = 0; tap < taps; ++tap) {
    const int64_t phase = tap * dilation % stride;
    const int64_t start = reach - tap * dilation / stride;
    Node* wins = is_equal(slice(x, axis, phase, blocks, stride), slice(maxima, axis, start, blocks));
    accumulate(phases[phase], masked(wins, slice(shares, axis, start, blocks)));
  }
  for (Node*& phase : phases) {
    if (phase == nullptr) phase = constant_like(gradient, x->type.with(axis, {blocks}), 0);
  }
  return slice(interleaved(phases, axis, pad + size), axis, pad, size);
}

}  // namespace

Node* through_pool(const Request& request) {
  const Window window = Window::of(request.node);
  Node* gradient = request.gradient;
  if (reduction_of(request.node) == Reduction::sum) {
    for (int64_t axis = window.rank() - 1; axis >= 0; --axis)
      gradient = through_sums(gradient, side_of(window, axis), request.input()->shape()[axis + 1]);
    return gradient;
  }

  std::vector stages = {request.input()};
  for (int64_t axis = 0; axis + 1 < window.rank(); ++axis)
    stages.push_back(pool(stages.back(), Reduction::max, along_one_axis(window, axis)));
  stages.push_back(&request.node);
  for (int64_t axis = window.rank() - 1; axis >= 0; --axis)
    gradient = through_maxima(gradient, side_of(window, axis), stages[axis], stages[axis + 1]);
  return gradient;
}

}  // namespace intaglio::autodiff
