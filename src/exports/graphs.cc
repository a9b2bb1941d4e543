#include "exports/graphs.h"

#include <cmath>

#include "compiler/plan_graph.h"
#include "control/statistics_file.h"
#include "exports/marks.h"

namespace intaglio::exports {

Graph qdq_graph(const CompileRecord& record, const ProgressCallback& progress,
                std::vector<std::string>& notes) {
  CompileOptions options = record.options;
  if (options.activation_scales == ActivationScales::per_tensor)
    return mark_plan(record.planned.graph, record.planned.plan, options.symmetric, Weights::coded);
  if (record.is_trained)
    fail(ErrorKind::unsupported,
         "Q/DQ has one scale for each tensor, but the model was trained with one for each channel. "
         "Prepare it with activation_scales=\"per-tensor\".");
  options.activation_scales = ActivationScales::per_tensor;
  options.progress = progress;
  CompileSummary summary;
  const Planned planned =
      plan_graph(record, control::StatisticsFile("", record.statistics_file).decode(record.float_graph),
                 options, {}, summary);
  notes.emplace_back("Q/DQ has one scale for each tensor, so the export has a plan of its own");
  if (!summary.errors.empty()) {
    const OutputError& worst = *std::ranges::min_element(summary.errors, {}, &OutputError::decibels);
    notes.back() +=
        text(", with ", quote(worst.name), " at ", std::nearbyint(worst.decibels * 10) / 10, " dB");
  }
  notes.insert(notes.end(), summary.notes.begin(), summary.notes.end());
  return mark_plan(planned.graph, planned.plan, options.symmetric, Weights::coded);
}

Graph planned_float_graph(const CompileRecord& record) {
  if (!record.is_calibrated()) return record.float_graph.clone();
  return mark_plan(record.planned.graph, record.planned.plan, record.options.symmetric, Weights::exact);
}

}  // namespace intaglio::exports
