#include "compiler/stale_plan.h"

#include <cmath>

#include "compiler/plan_graph.h"
#include "control/plan_conflicts.h"
#include "control/statistics_file.h"

namespace intaglio {
namespace {

double worst_output(const CompileSummary& summary) {
  return summary.errors.empty() ? INFINITY
                                : std::ranges::min(summary.errors, {}, &OutputError::decibels).decibels;
}

}  // namespace

bool has_other_input_ranges(const CompileRecord& record, const quantize::Statistics& statistics) {
  return std::ranges::any_of(record.pins.values, [&](const quantize::Pin& pin) {
    if (!pin.ranges_for || pin.ranges.empty() || !statistics.values.contains(pin.value) ||
        std::ranges::count(record.float_graph.inputs(), pin.value, &Node::id) == 0)
      return false;
    const double planned = std::ranges::max(pin.ranges, {}, &quantize::Range::magnitude).magnitude();
    const double seen = statistics.values.at(pin.value).range().magnitude();
    // A planned range has room to spare.
    return seen > 1.25 * planned || planned > 16 * seen;
  });
}

void replace_stale_plan(CompileRecord& record, const CompileOptions& options, CompileSummary before_planning,
                        CompileSummary& summary) {
  constexpr double kSuspiciousDecibels = 17;
  constexpr double kClearGain = 6;
  const quantize::Pins planned_pins = record.pins;
  if (worst_output(summary) >= kSuspiciousDecibels || !control::drop_saved_ranges(record.pins)) return;
  Planned anew =
      plan_graph(record, control::StatisticsFile("", record.statistics_file).decode(record.float_graph),
                 options, record.adapter.preprocessing(), before_planning);
  if (worst_output(before_planning) < worst_output(summary) + kClearGain) {
    record.pins = planned_pins;
    return;
  }
  record.planned = std::move(anew);
  summary = std::move(before_planning);
  summary.notes.emplace_back(
      "the plan's ranges do not fit this model and these samples, so they are chosen anew");
}

}  // namespace intaglio
