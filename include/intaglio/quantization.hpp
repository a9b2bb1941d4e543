// The choices that a user can make about quantization. docs/accuracy.md says when each helps.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace intaglio {

/// From the cheapest to the most exact.
enum class Precision : uint8_t {
  automatic,  ///< int8, but for the tensors that need more to meet the target.
  int8,
  int16,  ///< Activations and weights.
  float32,
};

enum class ActivationScales : uint8_t { per_channel, per_tensor };

enum class RangeMethod : uint8_t {
  automatic,  ///< For each tensor, the best of the next four.
  min_max,
  percentile,
  kl,
  least_error,
  fixed,
};

/// How the range of values that a tensor's codes cover is chosen.
struct RangeRule {
  RangeMethod method = RangeMethod::automatic;
  /// For `percentile`: how many of a hundred values lie within the range.
  double percentile = 99.99;
  /// For `fixed`. A range is widened to hold zero.
  float low = 0;
  float high = 0;

  bool operator==(const RangeRule&) const = default;
};

/// How weights are rounded. Each method also allows those listed before it: a layer takes whichever has the
/// least error on held-out samples.
enum class Rounding : uint8_t {
  nearest,
  bias_corrected,  ///< The mean error of each output moves into its bias.
  compensated,     ///< Each weight also makes up for the errors of those rounded before it, as in GPTQ.
};

/// How much time the compiler spends on ranges, where those from calibration alone miss the target.
enum class Effort : uint8_t {
  none,
  low,     ///< Several ranges are tried for each tensor, and judged by the outputs' error.
  medium,  ///< Both ends of each range are then learned by gradient descent.
  high,    ///< Learning takes four times as many steps.
};

/// A choice for part of the model. Where two disagree, the later one counts.
struct Override {
  /// The name of a node or a tensor; a pattern with * and ?; or "op:" and an ONNX operator, as in "op:Conv".
  /// "tensor:" before a name means the tensor, even if a node has that name too.
  std::string selector;
  std::optional<Precision> precision;
  std::optional<RangeRule> range;
  /// True gives all the selected tensors one scale. False lets the inputs of a Concat keep their own.
  std::optional<bool> share_scale;
  /// Further selectors, whose matches form one set with those of `selector`.
  std::vector<std::string> more_selectors;
  /// What reasons and notes call this override in place of its flag, such as "node_info".
  std::string origin;
};

}  // namespace intaglio
