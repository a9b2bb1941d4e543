#include "exports/onnx/graphs.h"

#include "compiler/quantize/search/planner.h"

namespace intaglio::exports {

Graph qdq_graph(const Stages& stages, const ProgressCallback& progress, std::vector<std::string>& notes) {
  Request request = stages.request;
  CompileOptions& options = request.options;
  if (options.activation_scales == ActivationScales::per_tensor)
    return mark_plan(stages.quantized.planned.graph, stages.quantized.planned.plan, options.symmetric,
                     Weights::coded);
  if (stages.quantized.source == ScaleSource::trained)
    fail(ErrorKind::unsupported,
         "Q/DQ has one scale for each tensor, but the model was trained with one for each channel. "
         "Prepare it with activation_scales=\"per-tensor\".");
  request.target = portable_qdq_target();
  request.target.restrict(options);
  options.progress = progress;
  CompileSummary summary;
  const Planned planned =
      plan_graph(request, stages.model, stages.samples, stages.quantized.calibrated, summary);
  notes.emplace_back("Q/DQ has one scale for each tensor, so the export has a plan of its own");
  if (!summary.errors.empty()) {
    const OutputError& worst = *std::ranges::min_element(summary.errors, {}, &OutputError::decibels);
    notes.back() += text(", with ", quote(worst.name), " at ", in_tenths(worst.decibels), " dB");
  }
  notes.insert(notes.end(), summary.notes.begin(), summary.notes.end());
  return mark_plan(planned.graph, planned.plan, options.symmetric, Weights::coded);
}

Graph planned_float_graph(const Stages& stages, Weights weights) {
  if (!stages.quantized.has_plan()) return stages.model.graph.clone();
  return mark_plan(stages.quantized.planned.graph, stages.quantized.planned.plan,
                   stages.request.options.symmetric, weights);
}

}  // namespace intaglio::exports
