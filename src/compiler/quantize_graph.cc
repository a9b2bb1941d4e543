#include "compiler/quantize_graph.h"

#include <cmath>

#include "compiler/calibrate.h"
#include "compiler/explain.h"
#include "compiler/precision_search.h"
#include "compiler/sample_warnings.h"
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
  const std::vector<LayerFinding> layers = findings.most_sensitive_layers();
  const auto describe = [](const LayerFinding& layer) {
    return text(quote(layer.name), " in ", quantize::name_of(layer.precision), " (", layer.reason, ")");
  };
  return text("the target of ", target, " dB is not met: ", quote(worst.name), " is at ",
              std::nearbyint(worst.decibels * 10) / 10, " dB. ",
              layers.empty() ? "" : text("Most of the error comes from ", join(layers, ", ", describe), ". "),
              "Leave the precision of those layers to the search, or lower --target-db");
}

class Quantizer {
 public:
  Quantizer(CompileRecord& record, quantize::Pins pins, const CompileOptions& options,
            CompileSummary& summary)
      : record_(record),
        graph_(record.graph),
        options_(options),
        summary_(summary),
        pins_(std::move(pins)),
        threads_(options.threads > 0 ? options.threads : runtime::default_thread_count()) {}

  void run(const SampleSet* samples, std::optional<quantize::Statistics> saved) {
    std::optional<SampleSplit> split;
    if (samples != nullptr) {
      const SamplePass all = all_samples(*samples, threads_, options_.progress);
      check_samples(all, record_, summary_);
      split.emplace(split_samples(all));
      record_.example = samples->read(0);
    }
    statistics_ = saved ? std::move(*saved) : calibrate(graph_, split->calibration);
    if (!saved)
      record_.statistics_file = control::encode_statistics(graph_, statistics_, options_.preprocessing);
    summary_.calibration_samples = statistics_.samples;
    note_gaps(graph_, statistics_, summary_.notes);

    const std::map<size_t, std::string> asked_float_layers = pins_.constraints.float_layers;
    settle_structure();
    const std::vector<bool> free = choose_first_precisions(graph_, pins_, options_.precision, plan_);
    if (split && options_.rounding != Rounding::nearest)
      patches_ = observe_patches(graph_, plan_.structure, *split);
    for (const quantize::GroupChoice& group : plan_.groups) add_coding(group.precision);
    if (split) {
      measure_and_search(*split, free);
    } else {
      summary_.notes.emplace_back(
          "there are statistics but no samples, so weights are rounded to nearest, "
          "no precision is searched for and no error is measured");
      record_.findings = explain_plan(graph_, plan_, statistics_, pins_.constraints);
    }

    control::note_conflicts(graph_, plan_, pins_, summary_.notes);
    pins_.constraints.float_layers = asked_float_layers;
    record_.plan_text = control::plan_text(graph_, plan_, pins_.constraints, equalized_, options_);
    graph_ = quantize::apply_plan(graph_, plan_);
    passes::merge_duplicates(graph_);
  }

 private:
  void settle_structure() {
    quantize::Constraints& constraints = pins_.constraints;
    for (const size_t id : statistics_.unreached)
      constraints.float_layers.emplace(id, "calibration never reached it");
    constraints.one_scale_per_tensor = options_.activation_scales == ActivationScales::per_tensor;
    if (constraints.one_scale_per_tensor) {
      // They must not depend on weights that are about to change.
      constraints.float_layers = quantize::plan_structure(graph_, constraints).float_layers;
      equalized_ = quantize::equalize(graph_, statistics_, pins_, options_.symmetric);
      for (const auto& rescale : quantize::find_rescales(graph_, constraints, statistics_)) {
        if (!pins_.settled_concats.contains(rescale.first.node)) constraints.rescales.insert(rescale);
      }
    }
    plan_.structure = quantize::plan_structure(graph_, constraints);
    control::drop_stale_ranges(graph_, plan_.structure, equalized_, pins_, summary_.notes);
  }

  void add_coding(Precision precision) {
    if (precision == Precision::float32 || plan_.codings.contains(precision)) return;
    const quantize::OperandTypes types = precision == Precision::int8
                                             ? quantize::OperandTypes{DType::u8}
                                             : quantize::OperandTypes{DType::i16, DType::i16};
    const quantize::ScaleSettings settings{options_.ranges, options_.symmetric,
                                           !pins_.constraints.one_scale_per_tensor};
    const auto progress = [&](size_t done, size_t total) {
      if (options_.progress) options_.progress("rounding the weights", done, total);
    };
    auto scales = quantize::plan_scales(graph_, plan_.structure, statistics_, types, settings, pins_.values);
    plan_.codings[precision] = quantize::make_coding(graph_, plan_.structure, types, std::move(scales),
                                                     patches_, options_.rounding, threads_, progress);
  }

  void measure_and_search(const SampleSplit& split, const std::vector<bool>& free) {
    constexpr size_t kMostJudgedSamples = 40;
    const SamplePass judging = split.judging.at_most(kMostJudgedSamples);
    const Judge judge(graph_, judging);
    Verdict verdict = judge.measure(quantize::rebuild(graph_, plan_), "measuring the error");

    const bool may_search = std::ranges::count(free, true) > 0;
    std::optional<double>& target = summary_.target_decibels;
    if (may_search || options_.precision == Precision::automatic || options_.target_decibels)
      target = options_.target_decibels.value_or(kDefaultTargetDecibels);
    const auto misses_target = [&] { return target && verdict.worst().decibels < target; };
    const bool searches = may_search && misses_target();
    if (searches) add_coding(Precision::int16);
    patches_.clear();
    const std::map<Precision, Sensitivity> sensitivity = measure_sensitivity(graph_, plan_, judge);
    if (searches) verdict = search_precisions(graph_, plan_, free, sensitivity, judge, *target, verdict);

    record_.findings = explain_plan(graph_, plan_, statistics_, pins_.constraints);
    explain_errors(graph_, plan_, judge, sensitivity, record_.findings);
    summary_.held_out_samples = split.is_held_out ? judging.indices.size() : 0;
    summary_.errors = verdict.outputs;
    summary_.details = verdict.details;
    summary_.selections_are_forced = !judge.criteria().selections.empty();
    summary_.meets_target = !misses_target();
    if (misses_target()) summary_.notes.push_back(explain_miss(record_.findings, verdict.worst(), *target));
  }

  CompileRecord& record_;
  Graph& graph_;
  const CompileOptions& options_;
  CompileSummary& summary_;
  quantize::Pins pins_;
  int threads_;
  quantize::Statistics statistics_;
  /// The ids of the tensors whose units are no longer the model's.
  std::set<size_t> equalized_;
  quantize::Patches patches_;
  quantize::Plan plan_;
};

}  // namespace

void quantize_graph(CompileRecord& record, const SampleSet* samples,
                    std::optional<quantize::Statistics> saved, quantize::Pins pins,
                    const CompileOptions& options, CompileSummary& summary) {
  Quantizer(record, std::move(pins), options, summary).run(samples, std::move(saved));
}

}  // namespace intaglio
