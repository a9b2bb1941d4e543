#include "compiler/quantize/control/plan_conflicts.h"

#include <ranges>

#include "compiler/quantize/names.h"

namespace intaglio::control {
namespace {

using quantize::Pin;
using Names = std::vector<std::string>;

int group_of(const Pin& pin, const quantize::Structure& structure) {
  return structure.groups[structure.coded.at(pin.value).scales[0]];
}

/// The plan's entries that lose to a higher precision in their group.
Names find_outvoted(const Names& names, const quantize::Structure& structure, std::span<const Pin> pins) {
  const auto strength = [](const Pin& pin) { return std::pair(pin.rank, *pin.precision); };
  auto counted_pins = pins | std::views::filter([&](const Pin& pin) {
                        return pin.precision && structure.coded.contains(pin.value);
                      });
  std::map<int, const Pin*> strongest;
  for (const Pin& pin : counted_pins) {
    const Pin*& best = strongest[group_of(pin, structure)];
    if (best == nullptr || strength(pin) > strength(*best)) best = &pin;
  }
  Names outvoted;
  for (const Pin& pin : counted_pins) {
    const Pin& best = *strongest.at(group_of(pin, structure));
    if (best.rank > 0 || best.precision == pin.precision) continue;
    outvoted.push_back(text(quote(names[pin.value]), " is ", quantize::name_of(*best.precision), " as ",
                            quote(names[best.value]), " is, not ", quantize::name_of(*pin.precision)));
  }
  return outvoted;
}

/// The tensors that an override gives a range, and that the search has then left unrounded.
Names find_unused_ranges(const Names& names, const quantize::Plan& plan, std::span<const Pin> pins) {
  std::set<int> settled;
  for (const Pin& pin : pins) {
    if (pin.precision && plan.structure.coded.contains(pin.value))
      settled.insert(group_of(pin, plan.structure));
  }
  std::set<std::string> unused;
  for (const Pin& pin : pins) {
    if (pin.rank <= 0 || !pin.rule || !plan.structure.coded.contains(pin.value)) continue;
    const int group = group_of(pin, plan.structure);
    if (!settled.contains(group) && plan.groups[group].precision == Precision::float32)
      unused.insert(quote(names[pin.value]));
  }
  return {unused.begin(), unused.end()};
}

struct RangeConflicts {
  /// The plan's entries that lose a scale to a later entry with another range.
  Names replaced;
  /// The entries whose ranges are used, but were chosen for another precision.
  Names outdated;
};

RangeConflicts find_range_conflicts(const Names& names, const quantize::Plan& plan,
                                    std::span<const Pin> pins) {
  RangeConflicts conflicts;
  std::map<int, const Pin*> owners;
  for (const Pin& pin : std::views::reverse(pins)) {
    const std::vector<int> scales = pin.scales_in(plan.structure);
    if (scales.empty() || (!pin.rule && pin.ranges.empty())) continue;
    const Precision precision = plan.groups[group_of(pin, plan.structure)].precision;
    if (precision == Precision::float32) continue;
    const Pin* rival = nullptr;
    bool counts = false;
    for (size_t entry = 0; entry < scales.size(); ++entry) {
      const Pin* owner = owners.try_emplace(scales[entry], &pin).first->second;
      counts |= owner == &pin;
      const bool agrees = pin.rule ? pin.rule == owner->rule
                                   : quantize::Range{}.joined(pin.ranges[entry % pin.ranges.size()]) ==
                                         plan.codings.at(precision).params[scales[entry]].range;
      if (owner != &pin && owner->rank == 0 && !agrees) rival = owner;
    }
    if (rival != nullptr) {
      conflicts.replaced.push_back(
          text(quote(names[pin.value]), " takes that of ", quote(names[rival->value])));
    }
    if (counts && !pin.ranges.empty() && pin.ranges_for.value_or(precision) != precision)
      conflicts.outdated.push_back(quote(names[pin.value]));
  }
  std::ranges::reverse(conflicts.replaced);
  std::ranges::reverse(conflicts.outdated);
  return conflicts;
}

}  // namespace

void drop_stale_ranges(const Graph& graph, const quantize::Structure& structure,
                       const quantize::Equalized& equalized, quantize::Pins& pins,
                       std::vector<std::string>& notes) {
  const Names names = quantize::name_values(graph);
  std::set<size_t> overridden;
  for (const Pin& pin : pins.values) {
    if (pin.rank > 0 && pin.rule) overridden.insert(pin.value);
  }
  Names dropped;
  for (Pin& pin : pins.values) {
    const size_t scales = pin.scales_in(structure).size();
    if (pin.ranges.empty() || scales == 0) continue;
    const bool has_other_units = pin.units == quantize::Units::equalized && !equalized.contains(pin.value);
    const bool has_other_channels = scales > 1 && pin.ranges.size() > 1 && pin.ranges.size() != scales;
    if (!has_other_units && !has_other_channels) continue;
    pin.ranges.clear();
    if (!overridden.contains(pin.value)) dropped.push_back(quote(names[pin.value]));
  }
  if (dropped.empty()) return;
  notes.push_back(text("the plan's ranges for ", some_of(dropped),
                       " are chosen anew, as other changes have given them other units or channels"));
}

bool drop_saved_ranges(quantize::Pins& pins) {
  bool has_dropped = false;
  for (Pin& pin : pins.values) {
    // Factors stay only with a range of the user's own, which is in their units.
    if (pin.ranges_for || pin.ranges.empty()) pin.factors.clear();
    if (!pin.ranges_for || pin.ranges.empty()) continue;
    pin.ranges.clear();
    pin.units = quantize::Units::any;
    has_dropped = true;
  }
  if (has_dropped) pins.bias_shifts.clear();
  return has_dropped;
}

void note_conflicts(const Graph& graph, const quantize::Plan& plan, const quantize::Pins& pins,
                    std::vector<std::string>& notes) {
  const Names names = quantize::name_values(graph);
  const auto note = [&](std::string_view before, const Names& items, std::string_view after) {
    if (!items.empty()) notes.push_back(text(before, some_of(items), after));
  };
  note("tensors that share codes take the highest precision among them in the plan: ",
       find_outvoted(names, plan.structure, pins.values), ". To lower one, lower all of its group");
  note("the range that was set is not used where the target needed float: ",
       find_unused_ranges(names, plan, pins.values), ". Widen it, or set a precision too");
  const RangeConflicts conflicts = find_range_conflicts(names, plan, pins.values);
  note("where tensors share a scale, the last range in the plan counts: ", conflicts.replaced,
       ". Delete the range that should not");
  note("the plan's ranges for ", conflicts.outdated,
       " are kept, but were chosen for another precision. Delete them to have them chosen anew, which is "
       "usually more accurate");
}

}  // namespace intaglio::control
