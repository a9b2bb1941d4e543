#include "compiler/quantize_graph.h"

#include <cmath>

#include "compiler/calibrate.h"
#include "compiler/explain.h"
#include "compiler/precision_search.h"
#include "control/plan_conflicts.h"
#include "control/plan_text.h"
#include "control/statistics_file.h"
#include "passes/passes.h"
#include "quantize/names.h"
#include "quantize/per_tensor.h"
#include "runtime/workers.h"

namespace intaglio {
namespace {

/// Gives each group its pinned precision, or else the one asked for. The result says which are not pinned.
std::vector<bool> choose_first_precisions(const Graph& graph, const quantize::Pins& pins, Precision asked,
                                          quantize::Plan& plan) {
  const bool searches = asked == Precision::automatic;
  plan.groups.assign(plan.structure.group_count,
                     searches ? quantize::GroupChoice{Precision::int8, "the default"}
                              : quantize::GroupChoice{asked, "the precision given for the whole model"});
  std::vector<std::optional<std::pair<int, Precision>>> strongest(plan.groups.size());
  for (const quantize::Pin& pin : pins.values) {
    if (!pin.precision || !plan.structure.coded.contains(pin.value)) continue;
    const int group = plan.structure.group_of(*graph.nodes()[pin.value]);
    if (strongest[group] >= std::pair(pin.rank, *pin.precision)) continue;
    strongest[group] = {pin.rank, *pin.precision};
    plan.groups[group] = {*pin.precision, pin.origin};
  }
  std::vector<bool> free;
  for (quantize::GroupChoice& choice : plan.groups) {
    const auto& pin = strongest[free.size()];
    free.push_back(pin ? pin->second == Precision::automatic : searches);
    if (free.back()) choice = {Precision::int8, "the default"};
  }
  return free;
}

/// Names the layers that hold the outputs under the target.
std::string explain_miss(const Findings& findings, const OutputError& worst, double target) {
  std::vector<LayerFinding> layers = findings.layers;
  std::erase_if(layers, [](const LayerFinding& layer) {
    return !std::isfinite(layer.alone_decibels.value_or(INFINITY));
  });
  std::ranges::stable_sort(layers, {}, &LayerFinding::alone_decibels);
  // A layer 10 dB under the worst adds little.
  while (!layers.empty() && layers.back().alone_decibels > *layers.front().alone_decibels + 10)
    layers.pop_back();
  layers.resize(std::min<size_t>(layers.size(), 3));
  const auto describe = [](const LayerFinding& layer) {
    return text(quote(layer.name), " in ", quantize::name_of(layer.precision), " (", layer.reason, ")");
  };
  return text("the target of ", target, " dB is not met: ", quote(worst.name), " is at ",
              std::nearbyint(worst.decibels * 10) / 10, " dB. ",
              layers.empty() ? "" : text("Most of the error comes from ", join(layers, ", ", describe), ". "),
              "Leave the precision of those layers to the search, or lower --target-db");
}

SampleSplit check_and_split(const SamplePass& all) {
  all.for_each("checking the samples", [&](size_t index) { all.samples.check(index); });
  return split_samples(all);
}

}  // namespace

void quantize_graph(CompileRecord& record, const SampleSet* samples,
                    std::optional<quantize::Statistics> saved, quantize::Pins pins,
                    const CompileOptions& options, CompileSummary& summary) {
  Graph& graph = record.graph;
  const int threads = options.threads > 0 ? options.threads : runtime::default_thread_count();
  std::optional<SampleSplit> split;
  if (samples != nullptr) split.emplace(check_and_split(all_samples(*samples, threads, options.progress)));

  quantize::Statistics statistics = saved ? std::move(*saved) : calibrate(graph, split->calibration);
  if (!saved) record.statistics_file = control::encode_statistics(graph, statistics, options.preprocessing);
  summary.calibration_samples = statistics.samples;
  note_gaps(graph, statistics, summary.notes);

  quantize::Constraints& constraints = pins.constraints;
  const std::map<size_t, std::string> asked_float_layers = constraints.float_layers;
  std::set<size_t> equalized;
  for (const size_t id : statistics.unreached)
    constraints.float_layers.emplace(id, "calibration never reached it");
  constraints.one_scale_per_tensor = options.activation_scales == ActivationScales::per_tensor;
  if (constraints.one_scale_per_tensor) {
    // They must not depend on weights that are about to change.
    constraints.float_layers = quantize::plan_structure(graph, constraints).float_layers;
    equalized = quantize::equalize(graph, statistics, pins, options.symmetric);
    for (const auto& rescale : quantize::find_rescales(graph, constraints, statistics)) {
      if (!pins.settled_concats.contains(rescale.first.node)) constraints.rescales.insert(rescale);
    }
  }
  quantize::Plan plan{quantize::plan_structure(graph, constraints)};
  control::drop_stale_ranges(graph, plan.structure, equalized, pins, summary.notes);
  const std::vector<bool> free = choose_first_precisions(graph, pins, options.precision, plan);

  quantize::Patches patches;
  if (split && options.rounding != Rounding::nearest)
    patches = observe_patches(graph, plan.structure, *split);
  const auto add_coding = [&](Precision precision) {
    if (precision == Precision::float32 || plan.codings.contains(precision)) return;
    const quantize::OperandTypes types = precision == Precision::int8
                                             ? quantize::OperandTypes{DType::u8}
                                             : quantize::OperandTypes{DType::i16, DType::i16};
    const quantize::ScaleSettings settings{options.ranges, options.symmetric,
                                           !constraints.one_scale_per_tensor};
    auto scales = quantize::plan_scales(graph, plan.structure, statistics, types, settings, pins.values);
    plan.codings.emplace(precision,
                         quantize::make_coding(graph, plan.structure, types, std::move(scales), patches,
                                               options.rounding, threads, [&](size_t done, size_t total) {
                                                 if (options.progress)
                                                   options.progress("rounding the weights", done, total);
                                               }));
  };
  for (const quantize::GroupChoice& group : plan.groups) add_coding(group.precision);

  const auto finish = [&] {
    control::note_conflicts(graph, plan, pins, summary.notes);
    constraints.float_layers = asked_float_layers;
    record.plan_text = control::plan_text(graph, plan, constraints, equalized, options);
    graph = quantize::apply_plan(graph, plan);
    passes::merge_duplicates(graph);
  };
  if (!split) {
    summary.notes.emplace_back(
        "there are statistics but no samples, so weights are rounded to nearest, no precision is searched "
        "for "
        "and no error is measured");
    record.findings = explain_plan(graph, plan, statistics, constraints);
    finish();
    return;
  }

  constexpr size_t kMostJudgedSamples = 40;
  const SamplePass judging = split->judging.at_most(kMostJudgedSamples);
  summary.held_out_samples = split->is_held_out ? judging.indices.size() : 0;
  record.example = samples->read(0);
  const Judge judge(graph, judging);
  Verdict verdict = judge.measure(quantize::rebuild(graph, plan), "measuring the error");
  const bool searches = std::ranges::count(free, true) > 0;
  if (searches || options.precision == Precision::automatic || options.target_decibels)
    summary.target_decibels = options.target_decibels.value_or(kDefaultTargetDecibels);
  const auto misses_target = [&] {
    return summary.target_decibels && verdict.worst().decibels < summary.target_decibels;
  };
  if (searches && misses_target()) add_coding(Precision::int16);
  patches.clear();
  const std::map<Precision, Sensitivity> sensitivity = measure_sensitivity(graph, plan, judge);
  if (searches && misses_target())
    verdict = search_precisions(graph, plan, free, sensitivity, judge, *summary.target_decibels, verdict);

  record.findings = explain_plan(graph, plan, statistics, constraints);
  explain_errors(graph, plan, judge, sensitivity, record.findings);
  summary.meets_target = !misses_target();
  if (misses_target())
    summary.notes.push_back(explain_miss(record.findings, verdict.worst(), *summary.target_decibels));
  summary.errors = verdict.outputs;
  summary.details = verdict.details;
  summary.selections_are_forced = !judge.criteria().selections.empty();
  finish();
}

}  // namespace intaglio
