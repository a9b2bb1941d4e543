#include "compiler/quantize/weights/weights.h"

#include <cmath>
#include <numeric>

#include "compiler/quantize/weights/chunks.h"
#include "compiler/quantize/weights/pairs.h"
#include "support/convert.h"
#include "support/shape.h"

namespace intaglio::quantize {
namespace {

/// For each group, a row for each place in its patch and a column for each of its outputs.
using Weights = std::vector<Matrix>;

/// A convolution's weights with its input scales folded in, in units of each output's multiplier.
class FoldedWeights {
 public:
  FoldedWeights(const Node& conv, std::span<const QuantParams> scales, OperandTypes types,
                std::span<const float> given_multipliers = {})
      : conv_(conv),
        types_(types),
        scales_(scales),
        groups_(conv.integer("groups")),
        columns_(conv.input(1)->shape().front() / groups_),
        channels_(conv.input(1)->shape().back()),
        depth_(conv.input(1)->size() / groups_ / columns_),
        taps_(depth_ / channels_),
        exact_(groups_, Matrix(depth_, columns_)),
        multipliers_(groups_ * columns_) {
    const std::span real = conv.input(1)->value->values<float>();
    std::vector<double> folded;
    for_each_weight([&](const Place& at) {
      folded.push_back(double{real[at.stored]} * at.params.scale);
      if (std::ssize(folded) < depth_) return;
      const double finest =
          given_multipliers.empty() ? finest_multiplier(folded) : given_multipliers[at.output];
      const double multiplier = types.has_small_pairs ? scale_for_small_pairs(folded, channels_) : finest;
      multipliers_[at.output] = static_cast<float>(std::clamp(multiplier, 0x1p-120, 0x1p120));
      if (multiplier > 0)
        share_for_pairs_ += (1 - finest * finest / (multiplier * multiplier)) / multipliers_.size();
      folded.clear();
    });
    for_each_weight([&](const Place& at) {
      exact_[at.group](at.row, at.column) =
          static_cast<float>(double{real[at.stored]} * at.params.scale / multipliers_[at.output]);
    });
  }

  [[nodiscard]] Weights nearest() const {
    Weights rounded = exact_;
    for (Matrix& matrix : rounded) {
      for (float& weight : matrix.values)
        weight = std::rint(std::clamp(weight, -largest_weight(), largest_weight()));
    }
    return rounded;
  }

  [[nodiscard]] Weights compensated(const PatchStatistics& patches) const {
    Weights rounded = exact_;
    for (const PatchStatistics::Block& block : patches.blocks())
      compensate(patches, block, rounded[block.first / depth_]);
    return rounded;
  }

  /// For each output: the mean of what rounding adds to its sum.
  [[nodiscard]] std::vector<double> mean_errors(const Weights& rounded,
                                                const PatchStatistics& patches) const {
    std::vector<double> errors(multipliers_.size());
    for (int64_t place = 0; !types_.has_fixed_biases && place < groups_ * depth_; ++place) {
      const double mean = patches.mean(place) / scale_at(place);
      const int64_t group = place / depth_;
      for (int64_t column = 0; column < columns_; ++column)
        errors[group * columns_ + column] +=
            mean * (rounded[group](place % depth_, column) - exact_[group](place % depth_, column));
    }
    return errors;
  }

  /// For each group: what rounding adds to each sum, with a row for each held-out patch.
  [[nodiscard]] std::vector<Matrix> held_out_errors(Weights rounded, const PatchStatistics& patches) const {
    for (int64_t group = 0; group < groups_; ++group) {
      Matrix& errors = rounded[group];
      for (int64_t row = 0; row < depth_; ++row) {
        const float per_scale = 1 / scale_at(group * depth_ + row);
        for (int64_t column = 0; column < columns_; ++column)
          errors(row, column) = (errors(row, column) - exact_[group](row, column)) * per_scale;
      }
      errors = multiply(patches.held_out(), group * depth_, errors);
    }
    return rounded;
  }

  /// The share that small pairs have in the squared error of the sums, beside the rest of `weights_error` and
  /// the rounding of the inputs.
  [[nodiscard]] double cost_of_pairs(double weights_error) const {
    double error = weights_error;
    for (const Matrix& group : exact_) {
      for (const float weight : group.values) error += weight * weight / 12;
    }
    return error > 0 ? share_for_pairs_ * weights_error / error : 0;
  }

  /// Each output's bias takes its entry of `corrections` away from the sum, along with the zero points.
  [[nodiscard]] QuantizedWeights finish(const Weights& rounded, std::vector<double> corrections) const {
    Tensor weights(DType::i16, conv_.input(1)->shape());
    const std::span stored = weights.values<int16_t>();
    corrections.resize(multipliers_.size());
    for_each_weight([&](const Place& at) {
      stored[at.stored] = static_cast<int16_t>(rounded[at.group](at.row, at.column));
      corrections[at.output] +=
          stored[at.stored] * (at.params.zero_point - double{at.params.offset} / at.params.scale);
    });
    QuantizedWeights quantized{
        .weights = std::make_shared<const Tensor>(convert(weights, types_.weights.storage)),
        .type = types_.weights,
        .biases = *conv_.input(2)->value,
        .multipliers = Tensor({std::ssize(multipliers_)}, multipliers_)};
    quantized.chunk = types_.weights.has_spare_bits() ? wide_chunk() % depth_
                                                      : safe_chunk(*quantized.weights, types_.activations);
    const std::span biases = quantized.biases.values<float>();
    for (size_t output = 0; output < biases.size(); ++output)
      biases[output] = static_cast<float>(biases[output] - multipliers_[output] * corrections[output]);
    return quantized;
  }

 private:
  struct Place {
    /// In the model's own order of weights.
    int64_t stored;
    int64_t output;
    int64_t group;
    int64_t row;
    int64_t column;
    const QuantParams& params;
  };

  template <class Visit>
  void for_each_weight(Visit visit) const {
    int64_t stored = 0;
    for (int64_t output = 0; output < groups_ * columns_; ++output) {
      const int64_t group = output / columns_;
      const int64_t column = output % columns_;
      for (int64_t tap = 0; tap < taps_; ++tap) {
        for (int64_t channel = 0; channel < channels_; ++channel)
          visit(
              {stored++, output, group, channel * taps_ + tap, column, scales_[group * channels_ + channel]});
      }
    }
  }

  [[nodiscard]] float largest_weight() const { return static_cast<float>(types_.weights.max); }

  /// With int16 weights the length of a sum is chosen first, and their size follows from it.
  [[nodiscard]] int64_t wide_chunk() const {
    constexpr int64_t kProducts = 256;
    return std::min(depth_, round_up(ceil_div(depth_, ceil_div(depth_, kProducts)), 4));
  }

  [[nodiscard]] double finest_multiplier(std::vector<double> magnitudes) const {
    for (double& magnitude : magnitudes) magnitude = std::fabs(magnitude);
    double multiplier = std::ranges::max(magnitudes) / largest_weight();
    if (!types_.weights.has_spare_bits()) return multiplier;
    // Rounding may add up to half a unit to each weight.
    const auto budget = static_cast<double>(magnitude_budget(types_.activations) - wide_chunk());
    for (int64_t first = 0; first < depth_; first += wide_chunk()) {
      const std::span chunk = std::span(magnitudes).subspan(first, std::min(wide_chunk(), depth_ - first));
      multiplier = std::max(multiplier, std::accumulate(chunk.begin(), chunk.end(), 0.0) / budget);
    }
    return multiplier;
  }

  [[nodiscard]] float scale_at(int64_t place) const { return scales_[place / taps_].scale; }

  /// For the rows of a block, in that order.
  [[nodiscard]] Bounds bounds_of(const PatchStatistics::Block& block, const Shape& order) const {
    const Matrix& group = exact_[block.first / depth_];
    Bounds bounds{{std::ssize(order), columns_, -largest_weight()},
                  {std::ssize(order), columns_, largest_weight()}};
    for (int64_t i = 0; types_.has_small_pairs && i < std::ssize(order); ++i) {
      const int64_t row = block.first % depth_ + order[i];
      for (const int64_t partner : partners_of(row % taps_ * channels_ + row / taps_, depth_, channels_))
        share_with_partners(group.row(row), group.row(partner % channels_ * taps_ + partner / channels_), i,
                            bounds);
    }
    for (int64_t i = 0; types_.keeps_largest_weights && i < std::ssize(order); ++i) {
      for (int64_t column = 0; column < columns_; ++column) {
        const float code = std::rint(group(block.first % depth_ + order[i], column));
        if (std::fabs(code) == largest_weight()) bounds.lowest(i, column) = bounds.highest(i, column) = code;
      }
    }
    return bounds;
  }

  void compensate(const PatchStatistics& patches, const PatchStatistics::Block& block, Matrix& group) const {
    // Keeps the feedback from trusting directions that the samples happen not to have.
    constexpr double kDamping = 0.01;
    const int64_t size = block.products.rows;
    // Where no bias takes the mean error, the other weights must.
    const auto product = [&](int64_t i, int64_t j) {
      return patches.covariance(block, i, j) +
             (types_.has_fixed_biases ? patches.mean(block.first + i) * patches.mean(block.first + j) : 0);
    };
    std::vector<double> per_scale(size);
    std::vector<double> variances(size);
    for (int64_t i = 0; i < size; ++i) {
      per_scale[i] = 1.0 / scale_at(block.first + i);
      variances[i] = product(i, i) * per_scale[i] * per_scale[i];
    }
    const double damping = kDamping * std::accumulate(variances.begin(), variances.end(), 0.0) / size;
    if (!std::isfinite(damping)) variances.assign(size, 0);
    // Rounding goes from the last row to the first. So the inputs with the most variance are rounded first,
    // while many others are left to make up for their error.
    Shape order = iota(size);
    std::ranges::stable_sort(order, {}, [&](int64_t i) { return variances[i]; });

    Matrix covariance(size, size);
    Matrix weights(size, columns_);
    const auto row_of = [&](int64_t i) { return &group(block.first % depth_ + order[i], 0); };
    for (int64_t i = 0; i < size; ++i) {
      for (int64_t j = 0; j <= i; ++j) {
        covariance(i, j) = static_cast<float>(
            product(order[i], order[j]) * per_scale[order[i]] * per_scale[order[j]] + (i == j ? damping : 0));
      }
      std::copy_n(row_of(i), columns_, &weights(i, 0));
    }
    round_with_feedback(std::move(covariance), weights, bounds_of(block, order));
    for (int64_t i = 0; i < size; ++i) std::copy_n(&weights(i, 0), columns_, row_of(i));
  }

  const Node& conv_;
  OperandTypes types_;
  std::span<const QuantParams> scales_;
  int64_t groups_;
  int64_t columns_;
  int64_t channels_;
  int64_t depth_;
  int64_t taps_;
  Weights exact_;
  std::vector<float> multipliers_;
  /// The share of the weights' squared error that is due to the pairs' coarser scale, averaged over the
  /// outputs.
  double share_for_pairs_ = 0;
};

/// In units of the multipliers, so that a quiet output counts as much as a loud one.
double sum_of_squares(const std::vector<Matrix>& errors, const std::vector<double>& corrections) {
  double sum = 0;
  int64_t first_output = 0;
  for (const Matrix& group : errors) {
    for (int64_t row = 0; row < group.rows; ++row) {
      for (int64_t column = 0; column < group.columns; ++column) {
        const double error =
            group(row, column) - (corrections.empty() ? 0 : corrections[first_output + column]);
        sum += error * error;
      }
    }
    first_output += group.columns;
  }
  return sum;
}

/// Calls `visit(index, output, params of the input channel)` for each weight, in the model's own order.
template <class Visit>
void for_each_stored_weight(const Node& conv, std::span<const QuantParams> input_scales, Visit visit) {
  const Node& weights = *conv.input(1);
  const int64_t channels = weights.shape().back();
  const int64_t depth = weights.size() / weights.shape().front();
  const int64_t columns = weights.shape().front() / conv.integer("groups");
  for (int64_t index = 0; index < weights.size(); ++index)
    visit(index, index / depth, input_scales[index / depth / columns * channels + index % channels]);
}

struct Rounded {
  QuantizedWeights quantized;
  /// Squared, for one held-out patch.
  double error;
};

Rounded round_best(const FoldedWeights& folded, const PatchStatistics& patches, bool may_compensate) {
  Weights weights = folded.nearest();
  const std::vector<Matrix> nearest_errors = folded.held_out_errors(weights, patches);
  Rounding rounding = Rounding::nearest;
  std::vector<double> corrections;
  double least = sum_of_squares(nearest_errors, corrections);
  const auto improves = [&](Rounding method, const Weights& rounded, const std::vector<Matrix>& errors) {
    std::vector<double> means = folded.mean_errors(rounded, patches);
    const double error = sum_of_squares(errors, means);
    if (!(error < least)) return false;
    least = error;
    rounding = method;
    corrections = std::move(means);
    return true;
  };
  improves(Rounding::bias_corrected, weights, nearest_errors);
  if (may_compensate) {
    Weights other = folded.compensated(patches);
    if (improves(Rounding::compensated, other, folded.held_out_errors(other, patches)))
      weights = std::move(other);
  }
  QuantizedWeights quantized = folded.finish(weights, std::move(corrections));
  quantized.rounding = rounding;
  return {std::move(quantized), least / std::max<int64_t>(patches.held_out().rows, 1)};
}

}  // namespace

QuantizedWeights quantize_weights(const Node& conv, std::span<const QuantParams> input_scales,
                                  OperandTypes types, const PatchStatistics* patches, Rounding most) {
  const int64_t channels = conv.input(1)->shape().back();
  // Pairs may cause this share of a layer's error. With an odd number of channels, as in a stem, the kernel
  // multiplies padding too and gains half as much from pairs.
  const double most_cost_of_pairs = channels % 2 == 0 ? 0.2 : 0.1;
  const bool is_measured = patches != nullptr && patches->count() > 0 && most != Rounding::nearest;
  const bool may_compensate = most == Rounding::compensated && !types.weights.has_spare_bits();
  if (types.has_small_pairs && is_measured && channels > 1) {
    const FoldedWeights paired(conv, input_scales, types);
    Rounded rounded = round_best(paired, *patches, may_compensate);
    if (paired.cost_of_pairs(rounded.error) <= most_cost_of_pairs) return std::move(rounded.quantized);
  }
  types.has_small_pairs = false;
  const FoldedWeights folded(conv, input_scales, types);
  return is_measured ? round_best(folded, *patches, may_compensate).quantized
                     : folded.finish(folded.nearest(), {});
}

QuantizedWeights quantize_weights_at(const Node& conv, std::span<const QuantParams> input_scales,
                                     OperandTypes types, std::span<const float> multipliers) {
  const FoldedWeights folded(conv, input_scales, types, multipliers);
  return folded.finish(folded.nearest(), {});
}

std::vector<float> plain_biases(const Node& conv, std::span<const QuantParams> input_scales,
                                const QuantizedWeights& quantized) {
  const std::vector<int32_t> codes = to_vector<int32_t>(*quantized.weights);
  std::vector<double> shares(quantized.biases.size());
  for_each_stored_weight(conv, input_scales, [&](int64_t index, int64_t output, const QuantParams& input) {
    shares[output] += codes[index] * (input.zero_point - double{input.offset} / input.scale);
  });
  std::vector<float> biases = to_vector<float>(quantized.biases);
  for (size_t output = 0; output < biases.size(); ++output)
    biases[output] =
        static_cast<float>(biases[output] + quantized.multipliers.values<float>()[output] * shares[output]);
  return biases;
}

std::pair<Tensor, Tensor> dequantize_weights(const Node& conv, std::span<const QuantParams> input_scales,
                                             const QuantizedWeights& quantized) {
  Tensor weights = convert(*quantized.weights, DType::f32);
  const std::span multipliers = quantized.multipliers.values<float>();
  for_each_stored_weight(conv, input_scales, [&](int64_t index, int64_t output, const QuantParams& input) {
    float& weight = weights.values<float>()[index];
    weight = static_cast<float>(double{multipliers[output]} * weight / input.scale);
  });
  return {std::move(weights), Tensor(quantized.biases.shape(), plain_biases(conv, input_scales, quantized))};
}

}  // namespace intaglio::quantize
