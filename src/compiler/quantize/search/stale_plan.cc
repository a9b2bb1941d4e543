#include <cmath>

#include "compiler/quantize/control/plan_conflicts.h"
#include "compiler/quantize/search/planner.h"

namespace intaglio {
namespace {

double worst_output(const CompileSummary& summary) {
  return summary.errors.empty() ? INFINITY
                                : std::ranges::min(summary.errors, {}, &OutputError::decibels).decibels;
}

/// Whether the samples span quite another range than the plan has for an input, as with other preprocessing.
bool has_other_input_ranges(const Calibrated& calibrated) {
  const quantize::Statistics& statistics = calibrated.statistics;
  return std::ranges::any_of(calibrated.pins.values, [&](const quantize::Pin& pin) {
    if (!pin.ranges_for || pin.ranges.empty() || !statistics.values.contains(pin.value) ||
        std::ranges::count(calibrated.graph.inputs(), pin.value, &Node::id) == 0)
      return false;
    const double planned = std::ranges::max(pin.ranges, {}, &quantize::Range::magnitude).magnitude();
    const double seen = statistics.values.at(pin.value).range().magnitude();
    // A planned range has room to spare.
    return seen > 1.25 * planned || planned > 16 * seen;
  });
}

}  // namespace

Planned plan_without_stale_ranges(const Request& request, const ImportedModel& model, const Samples& samples,
                                  Calibrated& calibrated, bool is_unsigned, CompileSummary& summary) {
  constexpr double kSuspiciousDecibels = 17;
  constexpr double kClearGain = 6;
  CompileSummary second_summary = summary;
  Planned planned = plan_graph(request, model, samples, calibrated, summary);
  const bool is_suspect =
      (is_unsigned || has_other_input_ranges(calibrated)) && worst_output(summary) < kSuspiciousDecibels;
  const quantize::Pins saved_pins = calibrated.pins;
  if (!is_suspect || !control::drop_saved_ranges(calibrated.pins)) return planned;
  Planned anew = plan_graph(request, model, samples, calibrated, second_summary);
  if (worst_output(second_summary) < worst_output(summary) + kClearGain) {
    calibrated.pins = saved_pins;
    return planned;
  }
  summary = std::move(second_summary);
  summary.notes.emplace_back(
      "the plan's ranges do not fit this model and these samples, so they are chosen anew");
  return anew;
}

}  // namespace intaglio
