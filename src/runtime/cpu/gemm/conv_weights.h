// The constants of a convolution, as the file holds them.
#pragma once

#include <cmath>

#include "runtime/cpu/window/window.h"

namespace intaglio::runtime {

struct Filter {
  /// Reads inputs 1 to 4 of a "conv" or "depthwise" step.
  explicit Filter(const Preparation& preparation);

  /// The products in one output's sum.
  [[nodiscard]] int64_t depth() const { return element_count(kernel) * group_inputs; }
  /// Whether `weights` are still the file's.
  [[nodiscard]] bool is_as_stored() const { return weights != merged_weights_.data(); }

  /// Joins groups that would each leave most of a vector idle, with zeros for the weights between them.
  /// Floats stay apart, since a zero times infinity is not zero.
  void merge_narrow_groups();
  /// The fastest product that is exact for these weights.
  void choose_gemm(const kernels::Kernels& kernels, DType input);
  /// Sets `pixels` or `share`, if few channels take less time that way.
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
  const std::byte* weights;
  std::span<const float> biases;
  std::span<const float> multipliers;
  /// What padding holds in each input channel, in the input's type.
  const std::byte* zero_points;
  /// How many products are summed as integers, or 0 for all.
  int64_t chunk = 0;
  kernels::Gemm gemm{};
  /// No output is further from zero.
  double largest_result = INFINITY;
  /// How many pixels' channels the outputs are. `biases` and `multipliers` are those of one.
  int64_t pixels = 1;
  /// The lanes for each output, as in `kernels::Gemm::multiply_narrow`.
  int64_t share = 1;

 private:
  [[nodiscard]] bool has_small_pairs() const;

  AlignedBuffer merged_weights_;
};

}  // namespace intaglio::runtime
