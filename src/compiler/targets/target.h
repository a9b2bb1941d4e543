// All that the compiler knows of the hardware that it plans for.
#pragma once

#include "compiler/targets/placement.h"
#include "intaglio/compiler.hpp"
#include "numerics/quantized_type.h"

namespace intaglio {

/// The quantized types that a convolution or a matrix product multiplies.
struct OperandTypes {
  QuantizedType activations;
  QuantizedType weights = kInt8Weights;
  /// Dense weights are rounded in small pairs (numerics/small_pairs.h), unless that costs much accuracy.
  bool has_small_pairs = false;
  /// Each output's largest weight keeps the largest code, for a compiler that finds their scale again from
  /// it.
  bool keeps_largest_weights = false;
  /// Biases stay as they are, as for a PyTorch layer, which may have none.
  bool has_fixed_biases = false;
};

/// Times, in units of the target's fastest multiply-add. They come from a table and are never measured, so
/// that a file does not depend on the machine that compiled it.
struct Costs {
  double dense_product;
  double depthwise_product;
  /// The time to write an element and read it back.
  double element;
};

/// What one precision means on a target.
struct Rung {
  OperandTypes operands;
  Costs costs;
  /// A wider and slower weight type, for single layers in which the usual one causes too much error.
  std::optional<QuantizedType> wide_weights;
};

struct TargetDescription {
  /// Empty for the CPU, which needs no mention in a file or a plan.
  std::string name;
  /// The integer precisions, of which there is at least one.
  std::map<Precision, Rung> rungs;
  Costs float_costs{};
  /// Whether the compiler may choose float by itself. On an accelerator that would move the work to the CPU.
  bool has_float = false;
  bool has_per_channel_activations = false;
  bool has_zero_points = false;
  /// Whether a camera's bytes can be the codes of the first layer, with a scale for each colour.
  bool takes_pixel_codes = true;
  /// Whether it has `ops::kQuantizedAttention`.
  bool has_quantized_attention = false;
  /// Whether `reader` fuses with `value`, and so reads it unrounded. Null if only product kernels read codes.
  bool (*fuses)(const Node& value, const Node& reader) = nullptr;
  /// The most that a layer with a fused add can read, as its input and as the add's other term.
  std::optional<Precision> highest_with_residual;
  /// The most that a camera's input can have, if its bytes are not the codes.
  std::optional<Precision> highest_from_camera;
  /// Whether a division is a table of reciprocals and a product, with a rounding between them.
  bool divides_by_tables = false;
  /// Whether a linear Resize and a sampler give their results at the scale of their inputs.
  bool interpolates_codes = false;
  /// Splits a model between the accelerator and the CPU. Null if the target runs every node.
  std::function<Placements(const onnx::SourceModel&, const onnx::ModelFacts&)> place;

  [[nodiscard]] Precision lowest() const { return rungs.begin()->first; }
  [[nodiscard]] Precision highest() const { return rungs.rbegin()->first; }
  /// The next integer precision, or else float.
  [[nodiscard]] Precision above(Precision precision) const {
    const auto next = rungs.upper_bound(precision);
    return next == rungs.end() ? Precision::float32 : next->first;
  }
  [[nodiscard]] const QuantizedType& activations(Precision precision) const {
    return rungs.at(precision).operands.activations;
  }
  [[nodiscard]] const Costs& costs(Precision precision) const {
    return precision == Precision::float32 ? float_costs : rungs.at(precision).costs;
  }
  [[nodiscard]] bool rounds_between_ops() const { return fuses != nullptr; }

  /// Turns off the options that the target does not support.
  void restrict(CompileOptions& options) const;
};

/// Intaglio's own runtime.
TargetDescription cpu_target();
/// What other runtimes take as Q/DQ ONNX.
TargetDescription portable_qdq_target();

/// The requested target. A plan file may name one too, so the lookup waits until the plan has been read.
struct TargetChoice {
  std::string name;
  /// Throws for an unknown name.
  std::function<TargetDescription(const std::string& name)> describe;

  [[nodiscard]] TargetDescription described() const { return name.empty() ? cpu_target() : describe(name); }
};

}  // namespace intaglio
