// What the user has decided, by overrides or in a plan, in terms of the graph.
#pragma once

#include "compiler/quantize/ranges/statistics.h"
#include "intaglio/quantization.hpp"

namespace intaglio::quantize {

/// The units that a pinned tensor must be in. A fixed rule is always in the model's units.
enum class Units : uint8_t { any, model, equalized };

/// By the id of each tensor whose units are no longer the model's: what each channel has been multiplied by.
using Equalized = std::map<size_t, std::vector<float>>;

/// By the id of a kernel, a number to add to each of its biases.
using BiasShifts = std::map<size_t, std::vector<float>>;

/// The rank of the pins that the compiler adds. A plan's have rank 0, and overrides count up from there.
inline constexpr int kCompilersRank = -1;

/// A decision on one coded value, and so on all the values that share its codes.
struct Pin {
  size_t value;
  std::optional<Precision> precision;
  std::optional<RangeRule> rule;
  /// In place of a rule: one range for all its scales, or one for each entry of its layout.
  std::vector<Range> ranges;
  /// Within a group the highest rank wins, and among pins of that rank the highest precision.
  int rank = 0;
  /// Who asked, as a reason: "set by the plan".
  std::string origin;

  /// If set, the value is a Concat, and the range is only for the scale that this input is brought to.
  std::optional<size_t> rescaled_input;
  Units units = Units::any;
  /// What equalization had multiplied each channel by when `ranges` were chosen, if a plan tells.
  std::vector<float> factors;
  /// The precision that `ranges` were chosen for, if a plan tells.
  std::optional<Precision> ranges_for;
  /// Whether `precision` is a minimum: if the target cannot give it, the value stays in float.
  bool is_least = false;

  /// The numbers of the scales that its range is for. There are none if the value is not coded.
  [[nodiscard]] std::vector<int> scales_in(const Structure& structure) const {
    if (!structure.coded.contains(value)) return {};
    if (!rescaled_input) return structure.coded.at(value).scales;
    const auto rescale = structure.rescales.find({value, *rescaled_input});
    return rescale == structure.rescales.end() ? std::vector<int>() : std::vector{rescale->second};
  }
};

struct Pins {
  Constraints constraints;
  /// The pins, in order of rank. A pin whose value is not coded has no effect.
  std::vector<Pin> values;
  /// By the id of either product of an attention. `Pin::value` is that id.
  std::map<size_t, Pin> attention;
  /// The ids of the concatenations that get no rescales but those in the constraints.
  std::set<size_t> settled_concats;
  /// By id, the highest integer precision of the values whose readers lack the target's highest.
  std::map<size_t, Precision> ceilings;
  /// Set by a plan whose file had learned biases.
  bool has_learned_biases = false;
  /// The shifts that a plan has stored.
  BiasShifts bias_shifts;
  /// The first release knew fewer ceilings. The precisions that its plans saved stay, with a note.
  bool keeps_saved_precisions = false;

  /// The first release's plans have equalized ranges without the factors that are their units. Those are
  /// found again as they were chosen: with no copies in other light, and no room for quiet channels.
  [[nodiscard]] bool lack_factors() const {
    return std::ranges::any_of(values, [](const Pin& pin) {
      return pin.units == Units::equalized && pin.ranges_for && !pin.ranges.empty() && pin.factors.empty();
    });
  }
};

}  // namespace intaglio::quantize
