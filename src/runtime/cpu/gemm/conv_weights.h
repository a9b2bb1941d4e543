// The constants of a convolution, as the file holds them.
#pragma once

#include <cmath>

#include "runtime/cpu/window/window.h"

namespace intaglio::runtime {

struct ConvWeights {
  /// Reads inputs 1 to 4 of a "conv" or "depthwise" step.
  ConvWeights(const Preparation& preparation, const steps::Grouped& kind);

  /// The products in one output's sum.
  [[nodiscard]] int64_t depth() const { return element_count(kernel) * group_inputs; }
  /// Whether `data` are still the file's.
  [[nodiscard]] bool is_as_stored() const { return data != merged_weights_.data(); }

  /// Joins groups that would each leave most of a vector idle, with zeros for the weights between them.
  /// Floats stay apart, since a zero times infinity is not zero.
  void merge_narrow_groups();
  /// The fastest product that is exact for these weights.
  void choose_product(const kernels::Kernels& kernels, DType input);
  /// Few output channels leave most of a vector idle. This sets `pixels` or `share`, if either takes less
  /// time.
  void fill_lanes(const Window& window, const kernels::Kernels& kernels);
  /// Joins `pixels` neighbouring outputs, which then have one wider window, with zeros as above.
  void join_pixels(Window& window);

  Shape kernel;
  int64_t groups;
  int64_t group_inputs;
  int64_t group_outputs;
  /// Floats for an input of floats, and otherwise int8. An input of int16 may have int16 too.
  DType weight_type;
  /// [output][tap][input].
  const std::byte* data;
  std::span<const float> biases;
  std::span<const float> multipliers;
  /// What padding holds in each input channel, in the input's type.
  const std::byte* zero_points;
  /// How many products are summed as integers, or 0 for all.
  int64_t chunk = 0;
  const kernels::Product* product = nullptr;
  /// No output is further from zero.
  double largest_result = INFINITY;
  /// How many pixels' channels the outputs are. `biases` and `multipliers` are those of one.
  int64_t pixels = 1;
  /// The lanes for each output, as in `kernels::Product::is_narrow`.
  int64_t share = 1;

 private:
  [[nodiscard]] bool has_small_pairs() const;
  /// For one row of the product, with so many pixels joined and so many lanes for each output.
  [[nodiscard]] double product_cycles(const Window& window, int64_t joined, int64_t lanes_each) const;
  /// These two are for one output pixel. They are infinite where that form is impossible.
  [[nodiscard]] double cycles_if_joined(const Window& window, int64_t joined) const;
  [[nodiscard]] double cycles_if_shared(const Window& window, int64_t lanes_each) const;

  AlignedBuffer merged_weights_;
};

}  // namespace intaglio::runtime
