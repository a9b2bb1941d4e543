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

/// The padded input is cut into blocks of one stride. A window starts in one, and reaches into some more.
struct Blocks {
  Blocks(const Side& along, Dim inputs, Dim outputs)
      : side(along),
        size(inputs),
        reach((side.extent() - 1) / side.stride),
        count(calculate(Function::max, outputs + Dim{reach},
                        strided(size, side.pad + side.stride - 1, side.stride))),
        spare(count - outputs) {}

  /// Takes a value for each window. Gives, for each block, that of the window whose `tap` lies in it.
  [[nodiscard]] auto by_tap(Node* windows) const {
    return [this, all = padded(windows, side.axis, Dim{reach}, spare)](int64_t tap) {
      return crop(all, side.axis, {reach - tap * side.dilation / side.stride}, count);
    };
  }

  /// Adds up `term(tap)`, which has an entry for each block, at the inputs that each tap reads.
  template <class Term>
  [[nodiscard]] Node* sum(Node* gradient, Term term) const {
    std::vector<Node*> phases(side.stride);
    for (int64_t tap = 0; tap < side.taps; ++tap)
      accumulate(phases[tap * side.dilation % side.stride], term(tap));
    for (Node*& phase : phases) {
      if (phase == nullptr) phase = constant_like(gradient, gradient->type.with(side.axis, count), 0);
    }
    return crop(interleaved(phases, side.axis, size + Dim{side.pad}), side.axis, {side.pad}, size);
  }

  Side side;
  Dim size;
  int64_t reach;
  Dim count;
  Dim spare;
};

Node* through_sums(Node* gradient, const Side& side, Dim size) {
  if (is_size(size)) {
    const Blocks blocks(side, size, gradient->type.dim(side.axis));
    return blocks.sum(gradient, blocks.by_tap(gradient));
  }
  std::vector<Link> links;
  for (int64_t output = 0; output < gradient->shape()[side.axis]; ++output) {
    for (int64_t tap = 0; tap < side.taps; ++tap) {
      const int64_t place = output * side.stride + tap * side.dilation - side.pad;
      if (place >= 0 && place < size.size) links.push_back({output, place});
    }
  }
  return linked(gradient, side.axis, size.size, links);
}

/// Each window's gradient is shared among the inputs that equal its maximum.
Node* through_maxima(Node* gradient, const Side& side, Node* x, Node* maxima) {
  const Dim outputs = maxima->type.dim(side.axis);
  const Blocks blocks(side, x->type.dim(side.axis), outputs);
  x = padded(x, side.axis, Dim{side.pad}, blocks.count * Dim{side.stride} - Dim{side.pad} - blocks.size,
             -INFINITY);
  const auto inputs_from = [&](int64_t start, Dim count) {
    return crop(x, side.axis, {start}, count, side.stride);
  };

  Node* ties = nullptr;
  for (int64_t tap = 0; tap < side.taps; ++tap)
    accumulate(ties, is_equal(inputs_from(tap * side.dilation, outputs), maxima));
  const auto shares = blocks.by_tap(div(gradient, max(ties, 1.0)));
  const auto greatest = blocks.by_tap(maxima);
  return blocks.sum(gradient, [&](int64_t tap) {
    Node* inputs = inputs_from(tap * side.dilation % side.stride, blocks.count);
    Node* wins = is_equal(inputs, greatest(tap));
    return masked(wins, shares(tap));
  });
}

}  // namespace

Node* through_pool(const Request& request) {
  const Window window = Window::of(request.node);
  Node* gradient = request.gradient;
  if (reduction_of(request.node) == Reduction::sum) {
    for (int64_t axis = window.rank() - 1; axis >= 0; --axis)
      gradient = through_sums(gradient, side_of(window, axis), request.input()->type.dim(axis + 1));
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
