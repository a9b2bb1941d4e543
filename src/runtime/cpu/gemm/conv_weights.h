// A convolution's weights and other constants, and the reshaping at load that fills this CPU's vectors.
#pragma once

#include <cmath>

#include "runtime/cpu/window/window.h"

namespace intaglio::runtime {

struct ConvWeights {
  /// Reads inputs 1 to 4 of a "conv" or "depthwise" step.
  ConvWeights(const Preparation& preparation, const steps::Grouped& kind);

  /// The products in one output's sum.
  [[nodiscard]] int64_t depth() const { return element_count(kernel) * group_inputs; }
  /// Whether `data` still points into the file, and not at reshaped weights.
  [[nodiscard]] bool is_as_stored() const { return data != merged_weights_.data(); }

  /// Joins groups that would each leave most of a vector idle, with zeros for the weights between them.
  /// Floats stay apart, since a zero times infinity is not zero.
  void merge_narrow_groups();
  /// Sets `product` to the fastest kernel that is exact for these weights.
  void choose_product(const Preparation& preparation);
  /// Few output channels leave most of a vector idle, so this sets `pixels` or `share` if either is faster.
  void fill_lanes(const Window& window, const kernels::Kernels& kernels);
  /// Joins `pixels` neighbouring output pixels into one with a wider window, and zeros for unused weights.
  void join_pixels(Window& window);

  Shape kernel;
  int64_t groups;
  int64_t group_inputs;
  int64_t group_outputs;
  /// Floats for an input of floats, and otherwise int8. An input of int16 may have int16 too.
  DType weight_type;
  /// The weights, as [output][tap][input].
  const std::byte* data;
  std::span<const float> biases;
  std::span<const float> multipliers;
  /// What padding holds in each input channel, in the input's type.
  const std::byte* zero_points;
  /// How many products are summed as integers, or 0 for all.
  int64_t chunk = 0;
  const kernels::Product* product = nullptr;
  /// A bound on the magnitude of every result, before the epilogue.
  double largest_result = INFINITY;
  /// How many neighbouring pixels are joined into one. `biases` and `multipliers` cover a single pixel.
  int64_t pixels = 1;
  /// How many lanes share each output's sum, as in `kernels::Product::is_narrow`.
  int64_t share = 1;

 private:
  [[nodiscard]] bool has_small_pairs() const;
  /// Whether the kernel is exact for these weights.
  [[nodiscard]] bool suits(const kernels::Product& candidate) const;
  /// The time for one row of the product, with `joined` pixels in it and `lanes_each` lanes for each output.
  [[nodiscard]] double product_cycles(const Window& window, int64_t joined, int64_t lanes_each) const;
  /// Both give the time for one output pixel, or infinity where that form is impossible.
  [[nodiscard]] double cycles_if_joined(const Window& window, int64_t joined) const;
  [[nodiscard]] double cycles_if_shared(const Window& window, int64_t lanes_each) const;

  AlignedBuffer merged_weights_;
};

}  // namespace intaglio::runtime
