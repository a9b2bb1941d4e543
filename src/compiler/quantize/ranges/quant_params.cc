#include "compiler/quantize/ranges/quant_params.h"

#include <cmath>
#include <ranges>
#include <unordered_map>

#include "compiler/ops/matrix.h"
#include "compiler/ops/pointwise.h"
#include "compiler/ops/window.h"
#include "compiler/quantize/ranges/balance.h"
#include "compiler/quantize/ranges/clipping.h"
#include "compiler/quantize/ranges/quiet_channels.h"
#include "numerics/elementary.h"

namespace intaglio::quantize {
namespace {

using Importance = std::unordered_map<const ChannelStatistics*, double>;

std::vector<double> variances_of(const std::vector<Members>& members) {
  std::vector<double> variances(members.size());
  std::ranges::transform(members, variances.begin(), variance_of);
  return variances;
}

/// An error counts against the variance of the output that it reaches. In a depthwise layer, a channel that
/// is nearly dead would so outweigh all others, unless its variance is raised.
void discount_dead_channels(const std::vector<int>& scales, std::vector<double>& variances) {
  constexpr double kLeastShare = 1e-3;
  double mean = 0;
  for (const int number : scales) mean += variances[number] / static_cast<double>(scales.size());
  for (const int number : scales) variances[number] = std::max(variances[number], kLeastShare * mean);
}

/// What the kernels that read each channel multiply the square of its error by.
Importance importance_of_channels(const Graph& graph, const Structure& structure,
                                  const std::vector<Members>& members) {
  std::vector<double> variances = variances_of(members);
  for (const size_t id : structure.kernels)
    discount_dead_channels(structure.input_scales(*graph.nodes()[id]), variances);
  Importance importance;
  for (const size_t id : structure.kernels) {
    const Node& kernel = *graph.nodes()[id];
    const WeightProfile profile(kernel, structure, variances);
    for (size_t place = 0; place < profile.scales().size(); ++place) {
      const Members& channels = members[profile.scales()[place]];
      for (const ChannelStatistics* channel : channels)
        importance[channel] += profile.gains()[place] / kernel.shape().back() / std::ssize(channels);
    }
  }
  return importance;
}

/// Whether all values are 256 equally spaced levels that span the range, as a photograph's are.
bool has_image_levels(const Members& members, Range range) {
  constexpr size_t kFewestExamples = 24;
  const auto is_level = [&](double value) {
    const double level = (value - range.low) / range.width() * UINT8_MAX;
    return std::fabs(level - std::nearbyint(level)) < 0.01;
  };
  return std::ranges::all_of(members, [&](const ChannelStatistics* channel) {
    return channel->factor == 1 && channel->examples.size() >= kFewestExamples &&
           std::ranges::all_of(channel->examples, is_level);
  });
}

/// The bounds that hold for the value whatever the input, which only a clamp has.
Range bounds_of(const Node& value) {
  if (!value.is(Function::clamp)) return {-INFINITY, INFINITY};
  return {ops::parameters_of(value).first, ops::parameters_of(value).second};
}

double scale_covering(Range range, const QuantizedType& codes, bool symmetric) {
  const double scale =
      symmetric ? range.magnitude() / (codes.max - codes.middle()) : range.width() / codes.intervals();
  // The bound keeps the scale, its inverse and their products with weights far from overflow and denormals.
  return std::max(scale, 0x1p-80);
}

class ScalePlanner {
 public:
  ScalePlanner(const Graph& graph, const Structure& structure, std::vector<Members> members,
               Importance importance, size_t samples, OperandTypes types, const ScaleSettings& settings)
      : graph_(graph),
        structure_(structure),
        types_(types),
        settings_(settings),
        samples_(samples),
        members_(std::move(members)),
        importance_(std::move(importance)),
        weight_norms_(weight_norms_of(graph, structure)),
        is_learned_(find_values_after_convs(graph)),
        choices_(structure.scale_count()) {}

  std::vector<QuantParams> run(std::span<const Pin> pins) {
    for (const Pin& pin : std::views::reverse(pins)) obey(pin);
    for (const auto& [id, ranges] : settings_.pixel_ranges) take_pixel_levels(id, ranges);
    for (const size_t id : structure_.rounded)
      choose(structure_.coded.at(id).scales, settings_.ranges, graph_.nodes()[id]);
    for (const auto& [edge, number] : structure_.rescales) choose({number}, settings_.ranges);
    take_learned_ranges();
    balance();
    for (size_t number = 0; number < choices_.size(); ++number) fit_background(number);
    std::vector<QuantParams> params;
    for (size_t number = 0; number < choices_.size(); ++number) params.push_back(finish(number));
    return params;
  }

 private:
  struct Choice {
    Range range;
    RangeRule rule;
    bool may_widen = false;
    bool is_pixel_levels = false;
    bool is_learnable = false;
  };

  [[nodiscard]] double scale_for(Range range) const {
    return scale_covering(range, types_.activations, settings_.symmetric);
  }

  [[nodiscard]] bool has_pixel_levels() const { return types_.activations.intervals() == UINT8_MAX; }

  [[nodiscard]] bool fits_image_levels(int number, Range range) const {
    return has_pixel_levels() && !settings_.symmetric && range == range_of(members_[number]) &&
           has_image_levels(members_[number], range);
  }

  void obey(const Pin& pin) {
    const std::vector<int> scales = pin.scales_in(structure_);
    if (scales.empty()) return;
    if (pin.rule) choose(scales, *pin.rule);
    // Entries that have come to share a scale get a range that holds all of theirs.
    std::map<int, Range> given;
    for (size_t entry = 0; entry < std::max(scales.size(), pin.ranges.size()) && !pin.ranges.empty();
         ++entry) {
      Range& range = given[scales[entry % scales.size()]];
      range = range.joined(pin.ranges[entry % pin.ranges.size()]);
    }
    for (const auto& [number, range] : given) {
      if (!choices_[number]) choices_[number] = {range, {RangeMethod::fixed}};
    }
  }

  void take_pixel_levels(size_t input, const std::vector<Range>& ranges) {
    const auto layout = structure_.coded.find(input);
    if (!has_pixel_levels() || layout == structure_.coded.end()) return;
    const std::vector<int>& scales = layout->second.scales;
    const bool is_uniform = std::ranges::count(ranges, ranges[0]) == std::ssize(ranges);
    if (!is_uniform && std::set(scales.begin(), scales.end()).size() != ranges.size()) return;
    for (size_t entry = 0; entry < scales.size(); ++entry) {
      // Any further members would be channels of other tensors that share the scale.
      if (members_[scales[entry]].size() >
          static_cast<size_t>(std::ranges::count(scales, scales[entry])) * ranges.size())
        return;
    }
    for (size_t entry = 0; entry < scales.size(); ++entry) {
      std::optional<Choice>& choice = choices_[scales[entry]];
      if (!choice) choice = {ranges[entry % ranges.size()], {RangeMethod::min_max}};
      choice->is_pixel_levels = choice->range == ranges[entry % ranges.size()];
    }
  }

  /// Chooses a range for each of a tensor's scales that has none yet. `value` is null for a pin or a rescale.
  void choose(const std::vector<int>& all_scales, const RangeRule& rule, const Node* value = nullptr) {
    std::set<int> scales(all_scales.begin(), all_scales.end());
    std::erase_if(scales, [&](int number) { return choices_[number].has_value(); });
    if (rule.method == RangeMethod::fixed) {
      for (const int number : scales) choices_[number] = {Range{}.joined({rule.low, rule.high}), rule};
      return;
    }
    const bool is_free = rule.method == RangeMethod::automatic;
    // A type with bits to spare clips nothing.
    const Clipping clipping =
        is_free && types_.activations.has_spare_bits() ? Clipping{} : pool(scales).choose(rule);

    std::vector<ChannelRange> channels;
    for (const int number : scales) {
      const Range seen = range_of(members_[number]);
      const auto limit = static_cast<float>(clipping.limit * seen.magnitude());
      const Range clipped = {std::max(seen.low, -limit), std::min(seen.high, limit)};
      if (is_free && fits_image_levels(number, seen)) {
        choices_[number] = {seen, {RangeMethod::min_max}};
      } else {
        choices_[number] = {is_free && clipping.limit == 1 ? with_headroom(number) : clipped, clipping.rule,
                            is_free};
      }
      channels.push_back(
          {choices_[number]->range, weight_norms_[number], is_steady(members_[number], samples_)});
    }
    // Quiet channels are widened only after a layer: an input's channels may hold metres beside intensities.
    const bool widens =
        settings_.widens_quiet_channels && is_free && value != nullptr && is_learned_[value->id];
    const double caution = std::max(settings_.caution, types_.activations.has_spare_bits() ? 2.0 : 1.0);
    widen_quiet_channels(channels, widens ? std::optional(caution) : std::nullopt);
    auto channel = channels.begin();
    for (const int number : scales) {
      Range& range = choices_[number]->range = channel++->range;
      choices_[number]->is_learnable = widens && choices_[number]->may_widen;
      if (widens && value->is(ops::kConv)) range = with_both_signs(range);
      // Headroom beyond a ReLU6 would be codes that never occur, unless other tensors share the scale.
      if (value != nullptr && members_[number].size() == 1 && members_[number][0]->factor == 1) {
        const Range possible = range_of(members_[number]).joined(bounds_of(*value));
        const Range bounded = {std::max(range.low, possible.low), std::min(range.high, possible.high)};
        if (bounded.width() > 0) range = bounded;
      }
    }
  }

  /// Adds room for samples that go further than calibration did, which the spread of the eight largest
  /// predicts. Each end moves out until the rounding error that this adds to all values outweighs the
  /// clipping error that it saves a few.
  [[nodiscard]] Range with_headroom(int number) const {
    const Range seen = range_of(members_[number]);
    if (types_.activations.has_spare_bits()) return seen.times(spare_headroom(number));
    const double intervals = types_.activations.intervals();
    double count = 0;
    for (const ChannelStatistics* channel : members_[number]) count += channel->nonzeros();
    const auto room = [&](double overshoot) {
      if (overshoot == 0) return 0.0;
      const double odds = 12 * kClippingWeight * intervals * intervals * overshoot / (count * seen.width());
      return std::min(overshoot * elementary::log(static_cast<float>(std::max(odds, 1.0))),
                      seen.width() * settings_.most_headroom);
    };
    const Range overshoot = overshoot_of(members_[number], samples_);
    return Range{static_cast<float>(seen.low - room(-overshoot.low)),
                 static_cast<float>(seen.high + room(overshoot.high))}
        .times(1);
  }

  /// The factor that widens an int16 range. int16 can spare two bits, unless one scale serves channels of
  /// very different sizes. With int8 weights, as on a chip, it spares up to two while a typical channel keeps
  /// eleven bits, since the weights' error is then the larger. A fixed factor fails there: 4 costs YOLOX-Nano
  /// 2 mAP, and 1.5 clips Sparse4D.
  [[nodiscard]] float spare_headroom(int number) const {
    if (members_[number].size() == 1) return 4;
    if (types_.weights.has_spare_bits()) return 1.5;
    return static_cast<float>(std::clamp(16 * typical_share(number), 1.5, 4.0));
  }

  /// The share of the scale's range that its channels use, as a mean weighted by their importance.
  [[nodiscard]] double typical_share(int number) const {
    const Members& members = members_[number];
    const bool is_read =
        std::ranges::any_of(members, [&](const auto* channel) { return importance_.contains(channel); });
    double used = 0;
    double whole = 0;
    const double magnitude = range_of(members).magnitude();
    for (const ChannelStatistics* channel : members) {
      const auto found = importance_.find(channel);
      const double importance = found != importance_.end() ? found->second : (is_read ? 0 : 1);
      const double own = channel->range().magnitude();
      used += importance * own * own;
      whole += importance * magnitude * magnitude;
    }
    return whole > 0 ? std::sqrt(used / whole) : 1;
  }

  [[nodiscard]] PooledChannels pool(const std::set<int>& scales) const {
    PooledChannels pooled;
    for (const int number : scales) {
      const Range seen = range_of(members_[number]);
      for (const ChannelStatistics* channel : members_[number]) {
        // No kernel reads some channels. An error in those counts relative to their own size.
        const auto found = importance_.find(channel);
        const double importance =
            found != importance_.end() ? found->second : 1 / (seen.width() * seen.width());
        pooled.add(*channel, seen.magnitude(), seen.magnitude() / scale_for(seen), importance);
      }
    }
    return pooled;
  }

  void take_learned_ranges() {
    for (size_t number = 0; number < settings_.learned.size(); ++number) {
      Choice& choice = *choices_[number];
      if (choice.is_learnable)
        std::tie(choice.range, choice.rule) = std::pair(settings_.learned[number], RangeRule());
    }
  }

  void balance() {
    const std::vector<double> variances = variances_of(members_);
    std::vector<double> factors(choices_.size(), 1);
    for (const size_t id : structure_.kernels) {
      const WeightProfile profile(*graph_.nodes()[id], structure_, variances);
      std::vector<double> scales;
      for (const int number : profile.scales()) scales.push_back(scale_for(choices_[number]->range));
      const std::vector<double> wanted = profile.balanced(scales, types_.weights);
      for (size_t place = 0; place < scales.size(); ++place) {
        double& factor = factors[profile.scales()[place]];
        factor = std::max(factor, wanted[place] / scales[place]);
      }
    }
    for (size_t number = 0; number < choices_.size(); ++number) {
      if (choices_[number]->may_widen)
        choices_[number]->range = choices_[number]->range.times(factors[number]);
    }
  }

  /// A background value, as in the empty cells of a lidar's canvas, has the same error in most pixels, which
  /// no later sum averages out. So it gets a code of its own, which also undoes the small errors of earlier
  /// layers.
  void fit_background(size_t number) {
    Choice& choice = *choices_[number];
    if (!choice.may_widen || members_[number].size() != 1) return;
    const ChannelStatistics& channel = *members_[number][0];
    const double codes = std::fabs(channel.background * channel.factor) / scale_for(choice.range);
    if (codes >= 1) choice.range = choice.range.times(codes / std::floor(codes));
  }

  [[nodiscard]] QuantParams finish(int number) const {
    const Choice& choice = *choices_[number];
    const bool symmetric = settings_.symmetric && !choice.is_pixel_levels;
    QuantParams params = params_covering(choice.range, types_.activations, symmetric);
    params.rule = choice.rule;
    params.is_learnable = choice.is_learnable;
    const double scale = scale_covering(choice.range, types_.activations, symmetric);
    const double offset = choice.range.low + (params.zero_point - types_.activations.min) * scale;
    const bool has_levels =
        choice.is_pixel_levels || (settings_.allows_offsets && fits_image_levels(number, choice.range));
    if (std::fabs(offset) > scale / 64 && has_levels) params.offset = static_cast<float>(offset);
    return params;
  }

  const Graph& graph_;
  const Structure& structure_;
  OperandTypes types_;
  ScaleSettings settings_;
  size_t samples_;
  std::vector<Members> members_;
  Importance importance_;
  std::vector<double> weight_norms_;
  std::vector<bool> is_learned_;
  std::vector<std::optional<Choice>> choices_;
};

}  // namespace

QuantParams params_covering(Range range, const QuantizedType& codes, bool symmetric) {
  const double scale = scale_covering(range, codes, symmetric);
  const auto below_zero = static_cast<int32_t>(std::nearbyint(-range.low / scale));
  return {.scale = static_cast<float>(scale),
          .zero_point = symmetric ? codes.middle() : codes.min + below_zero,
          .range = range};
}

std::vector<QuantParams> choose_params(const Graph& graph, const Structure& structure,
                                       const Statistics& statistics, OperandTypes types,
                                       const ScaleSettings& settings, std::span<const Pin> pins) {
  // With no constraints, the structure tells channels apart wherever they can be.
  const Structure finest = plan_structure(graph, {.float_layers = structure.float_layers});
  return ScalePlanner(graph, structure, members_of_scales(graph, structure, statistics),
                      importance_of_channels(graph, finest, members_of_scales(graph, finest, statistics)),
                      statistics.samples, types, settings)
      .run(pins);
}

std::vector<QuantParams> choose_params(const Graph& graph, const Structure& structure,
                                       std::vector<Members> members, size_t samples, OperandTypes types,
                                       const ScaleSettings& settings, std::span<const Pin> pins) {
  Importance importance = importance_of_channels(graph, structure, members);
  return ScalePlanner(graph, structure, std::move(members), std::move(importance), samples, types, settings)
      .run(pins);
}

}  // namespace intaglio::quantize
