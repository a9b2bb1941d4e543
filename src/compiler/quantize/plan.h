// All that the planner decides.
#pragma once

#include "compiler/quantize/structure/pins.h"
#include "compiler/quantize/weights/weights.h"

namespace intaglio::quantize {

/// The scales and weights of the whole model at one precision. A group's do not depend on the precisions of
/// other groups, so the search can mix codings freely.
struct Coding {
  OperandTypes types;
  /// By the numbers in the structure's layouts.
  std::vector<QuantParams> params;
  /// By the id of the kernel.
  std::map<size_t, QuantizedWeights> weights;
  /// What has been added to the biases, to make up for rounding the activations.
  BiasShifts bias_shifts;
  /// Shifts from gradient descent take long to find, so a plan stores them. Others are measured again.
  bool has_descended_shifts = false;

  void shift_biases(BiasShifts shifts);
  void take_descended_shifts(BiasShifts shifts) {
    shift_biases(std::move(shifts));
    has_descended_shifts = true;
  }
};

struct GroupChoice {
  Precision precision;
  std::string reason;
};

struct Plan {
  Structure structure;
  /// A coding for each of the target's integer precisions that is needed.
  std::map<Precision, Coding> codings;
  /// By the number of the group.
  std::vector<GroupChoice> groups;

  /// Null for a value that is held in float.
  [[nodiscard]] const Coding* coding_of(const Node& value) const;
  /// `layer` is a convolution or a matrix product.
  [[nodiscard]] Precision precision_of_layer(const Node& layer) const;
  [[nodiscard]] bool has_wide_weights(const Node& layer) const;
};

/// By the id of the kernel.
using Patches = std::map<size_t, PatchStatistics>;

/// Rounds the weights of every kernel. Those that have no patches are rounded to nearest.
Coding make_coding(const Graph& graph, const Structure& structure, OperandTypes types,
                   std::vector<QuantParams> scales, const Patches& patches = {},
                   Rounding rounding = Rounding::compensated, int threads = 1,
                   const std::function<void(size_t done, size_t total)>& progress = {});

/// Rounds these kernels' weights again, to nearest in another type.
void give_wide_weights(const Graph& graph, const Structure& structure, const std::set<size_t>& kernels,
                       const QuantizedType& type, Coding& coding);

/// The scale and zero point of each channel that the kernel reads.
std::vector<QuantParams> input_params_of(const Node& kernel, const Structure& structure,
                                         const Coding& coding);

/// As users write it: "auto", "int8", "int16" or "float".
std::string_view name_of(Precision precision);

}  // namespace intaglio::quantize
