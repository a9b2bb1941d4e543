#include "frontends/torch/path_search.h"

#include "compiler/quantize/calibration/calibrate.h"
#include "compiler/quantize/calibration/sample_survey.h"
#include "compiler/quantize/search/confidence.h"
#include "compiler/quantize/search/planner.h"
#include "runtime/cores.h"

namespace intaglio::training {

Searched search_path(Request request, const ImportedModel& model, const Layout& layout,
                     const Samples& samples, std::vector<std::string>& notes) {
  request.options.rounding = Rounding::compensated;
  request.options.threads = runtime::default_thread_count();
  request.target.has_float = false;
  for (auto& [precision, rung] : request.target.rungs) {
    rung = {
        {.activations = rung.operands.activations, .keeps_largest_weights = true, .has_fixed_biases = true},
        rung.costs};
  }

  Calibrated calibrated{layout.graph.clone(), layout.pins};
  // On the CPU the planner takes a boundary for a filter's, and widens it. Here it is a stub's.
  const std::optional unpinned =
      request.target.rounds_between_ops() ? std::nullopt : std::optional(Precision::automatic);
  for (const auto& [id, scales] : layout.structure.coded) {
    calibrated.pins.values.push_back({.value = id, .precision = unpinned, .units = quantize::Units::model});
    calibrated.pins.settled_concats.insert(id);
  }
  CompileSummary summary;
  const SamplePass all = all_samples(*samples.set, request.options.threads, {});
  calibrated.survey = survey_samples(all, {}, request, model, summary);
  calibrated.statistics = calibrate(calibrated.graph, split_samples(all, calibrated.survey));
  const Planned planned = plan_graph(request, model, samples, calibrated, summary);
  if (summary.scenes < kFewestScenes) {
    notes.push_back(
        text("precision='auto' takes each batch as one scene, and found only ", summary.scenes,
             " that differ, so it widens more than it may need to. Give about 100 batches of one sample"));
  }

  if (summary.target_decibels && !summary.meets_target && summary.reason_for_no_verdict.empty()) {
    notes.push_back(text(
        "precision='auto' starts under the target of ", *summary.target_decibels,
        " dB. Train or distill to make up for that, or widen the most sensitive modules with set_precision"));
  }

  Searched searched;
  for (const auto& [precision, coding] : planned.plan.codings) {
    for (const auto& [id, quantized] : coding.weights) {
      if (quantized.rounding == Rounding::compensated) searched.weights[id] = quantized.weights;
    }
  }
  for (const auto& [id, own] : layout.structure.coded) {
    const Node& value = *planned.graph.nodes()[id];
    const quantize::Coding* coding = planned.plan.coding_of(value);
    if (coding == nullptr) continue;
    const std::vector<int>& theirs = planned.plan.structure.coded.at(id).scales;
    for (size_t entry = 0; entry < std::max(own.scales.size(), theirs.size()); ++entry) {
      SearchedScale& scale = searched.scales[own.scales[entry % own.scales.size()]];
      scale = {planned.plan.groups[planned.plan.structure.group_of(value)].precision,
               scale.range.joined(coding->params[theirs[entry % theirs.size()]].range)};
    }
  }
  return searched;
}

}  // namespace intaglio::training
