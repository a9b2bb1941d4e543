#include "compiler/plan_graph.h"

#include <cmath>

#include "compiler/calibrate.h"
#include "compiler/confidence.h"
#include "compiler/explain.h"
#include "compiler/first_precisions.h"
#include "compiler/precision_search.h"
#include "compiler/weight_search.h"
#include "control/plan_conflicts.h"
#include "control/plan_text.h"
#include "quantize/boundaries.h"
#include "quantize/costs.h"
#include "quantize/filters.h"
#include "quantize/names.h"
#include "quantize/per_tensor.h"

namespace intaglio {
namespace {

/// Names the layers that hold the outputs under the target.
std::string explain_miss(const Findings& findings, const OutputError& worst, double target,
                         bool is_for_chip) {
  const std::vector<LayerFinding> layers = findings.most_sensitive_layers();
  const auto describe = [](const LayerFinding& layer) {
    return text(quote(layer.name), " in ", quantize::name_of(layer.precision), " (", layer.reason, ")");
  };
  return text("the target of ", target, " dB is not met: ", quote(worst.name), " is at ",
              std::nearbyint(worst.decibels * 10) / 10, " dB. ",
              layers.empty() ? "" : text("Most of the error comes from ", join(layers, ", ", describe), ". "),
              is_for_chip ? "Put such nodes in float, which runs on the board's CPU"
                          : "Leave the precision of those layers to the search",
              ", or lower --target-db");
}

/// What 0 and 255 become in each channel. Empty if a range would lack zero, which padding needs.
std::vector<quantize::Range> pixel_ranges(const Preprocessing& preprocessing) {
  std::vector<quantize::Range> ranges;
  for (size_t channel = 0; channel < std::max(preprocessing.mean.size(), preprocessing.std.size());
       ++channel) {
    const float mean = preprocessing.mean[channel % preprocessing.mean.size()];
    const float deviation = preprocessing.std[channel % preprocessing.std.size()];
    if (mean < 0 || mean > UINT8_MAX || deviation < 0) return {};
    ranges.push_back({0 - mean / deviation, (UINT8_MAX - mean) / deviation});
  }
  return ranges;
}

class Planner {
 public:
  Planner(const CompileRecord& record, quantize::Statistics statistics, const CompileOptions& options,
          CompileSummary& summary)
      : record_(record),
        options_(options),
        summary_(summary),
        graph_(record.float_graph.clone()),
        pins_(record.pins),
        statistics_(std::move(statistics)),
        settings_{options.ranges, options.symmetric,
                  options.activation_scales == ActivationScales::per_channel} {
    // The fewer scenes there were, the further a new one may go. Room for that costs bits, which plain int8
    // cannot get back, so it takes only what many samples have shown to be needed.
    const bool has_bits_to_spend = options.precision != Precision::int8;
    const auto scenes = static_cast<double>(statistics_.scenes);
    if (has_bits_to_spend)
      settings_.caution = 1 + quantize::kPeaks / std::max<double>(scenes, quantize::kPeaks);
    if (options.activation_scales == ActivationScales::per_channel &&
        (has_bits_to_spend || statistics_.samples >= 4 * quantize::kPeaks))
      settings_.most_headroom = quantize::kChannelHeadroom;
  }

  Planned run(const std::map<std::string, Preprocessing>& pixel_inputs) {
    for (const Node* input : graph_.inputs()) {
      if (!pixel_inputs.contains(input->name) || pixel_ranges(pixel_inputs.at(input->name)).empty()) continue;
      settings_.pixel_ranges[input->id] = pixel_ranges(pixel_inputs.at(input->name));
      pins_.constraints.pixel_inputs.insert(input->id);
    }
    settle_structure();
    const quantize::Pins asked = pins_;
    const std::vector<quantize::Pin> from_readers =
        record_.chip ? quantize::pins_from_readers(graph_, statistics_) : quantize::pins_for_filters(graph_);
    pins_.values.insert(pins_.values.begin(), from_readers.begin(), from_readers.end());
    const std::vector<Precision> highest = choose_first_precisions(
        graph_, pins_, options_.precision, record_.chip.has_value(), plan_, summary_.notes);
    widen_states(highest);

    std::optional<SampleSplit> split;
    if (record_.samples != nullptr)
      split.emplace(
          split_samples(all_samples(*record_.samples, options_.threads, options_.progress), record_.survey));
    if (split && options_.rounding != Rounding::nearest)
      patches_ = observe_patches(graph_, plan_.structure, *split);
    for (const quantize::GroupChoice& group : plan_.groups) add_coding(group.precision);
    Findings findings = split && !options_.timing_only
                            ? measure_and_search(*split, highest)
                            : explain_plan(graph_, plan_, statistics_, pins_.constraints);

    control::note_conflicts(graph_, plan_, asked, summary_.notes);
    note_narrow_weights(asked.constraints.int16_weights);
    pins_.constraints.float_layers = record_.pins.constraints.float_layers;
    std::erase_if(pins_.constraints.int16_weights,
                  [&](size_t id) { return !plan_.has_int16_weights(*graph_.nodes()[id]); });
    CompileOptions settled = options_;
    if (!settled.plan) settled.target_decibels = summary_.target_decibels;
    std::string plan_text =
        control::plan_text(graph_, plan_, pins_.constraints, equalized_, settled, record_.weights_digest);
    drop_unused_filters();
    return {std::move(graph_), std::move(plan_), std::move(findings), std::move(plan_text)};
  }

 private:
  void settle_structure() {
    quantize::Constraints& constraints = pins_.constraints;
    if (record_.chip) record_.chip->constrain(graph_, pins_);
    if (!has_choice_of_weights() && !std::exchange(constraints.int16_weights, {}).empty())
      summary_.notes.emplace_back("int16 weights have no effect, as only a nash chip has that choice");
    for (const size_t id : statistics_.unreached)
      constraints.float_layers.emplace(id, "calibration never reached it");
    if (options_.precision == Precision::automatic && !record_.chip) leave_recurrences_in_float();
    for (const Node* input : graph_.inputs()) {
      if (record_.adapter.coded_inputs.contains(input->name)) constraints.shared.push_back({input->id});
    }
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
    constraints.shared = record_.pins.constraints.shared;
    control::drop_stale_ranges(graph_, plan_.structure, equalized_, pins_, summary_.notes);
  }

  void leave_recurrences_in_float() {
    for (const Node* product : quantize::recurrent_products(graph_)) {
      if (std::ranges::count(pins_.values, product->input(0)->id, &quantize::Pin::value) == 0)
        pins_.constraints.float_layers.emplace(product->id, "a step of a recurrence is faster in float");
    }
  }

  /// A state's rounding error comes back in every frame, and its range grows as the frames go on.
  void widen_states(const std::vector<Precision>& highest) {
    std::set<size_t> states;
    for (const auto& [output, input] : record_.loop.states) {
      states.insert((*std::ranges::find(graph_.inputs(), input, &Node::name))->id);
      states.merge(
          quantize::origins_of(*std::ranges::find(graph_.outputs(), output, &GraphOutput::name)->value));
    }
    for (const size_t id : states) {
      if (!plan_.structure.coded.contains(id)) continue;
      const int group = plan_.structure.group_of(*graph_.nodes()[id]);
      if (plan_.groups[group].precision == Precision::int8 && highest[group] > Precision::int8)
        plan_.groups[group] = {Precision::int16, "it is a state that is carried from frame to frame"};
    }
  }

  void add_coding(Precision precision) {
    if (precision == Precision::float32 || plan_.codings.contains(precision)) return;
    // A chip's weights are int8 at either precision, but for a few.
    const quantize::OperandTypes types =
        precision == Precision::int8
            ? quantize::OperandTypes{.codes = DType::u8, .has_small_pairs = !record_.chip}
            : quantize::OperandTypes{DType::i16, record_.chip ? DType::i8 : DType::i16};
    const auto progress = [&](size_t done, size_t total) {
      if (options_.progress) options_.progress("rounding the weights", done, total);
    };
    auto scales = quantize::plan_scales(graph_, plan_.structure, statistics_, types, settings_, pins_.values);
    plan_.codings[precision] = quantize::make_coding(graph_, plan_.structure, types, std::move(scales),
                                                     patches_, options_.rounding, options_.threads, progress);
    if (precision == Precision::int16)
      quantize::give_int16_weights(graph_, pins_.constraints.int16_weights, plan_);
  }

  [[nodiscard]] bool has_choice_of_weights() const {
    return record_.chip && record_.chip->march().takes_int16_weights();
  }

  void note_narrow_weights(const std::set<size_t>& asked) {
    std::vector<std::string> layers;
    for (const auto& [id, name] : quantize::name_layers(graph_)) {
      if (asked.contains(id) && plan_.precision_of_layer(*graph_.nodes()[id]) == Precision::int8)
        layers.push_back(quote(name));
    }
    if (layers.empty()) return;
    summary_.notes.push_back(text("int16 weights need an int16 input, so those of ",
                                  quantize::some_of(layers), " stay int8. Ask for both"));
  }

  /// Whether any layer has changed.
  bool widen_weights(const std::set<size_t>& kernels) {
    quantize::give_int16_weights(graph_, kernels, plan_);
    pins_.constraints.int16_weights.insert(kernels.begin(), kernels.end());
    return !kernels.empty();
  }

  Findings measure_and_search(const SampleSplit& split, const std::vector<Precision>& highest) {
    const Judge judge(graph_, split.judging, record_.loop.feedback);
    Verdict verdict = judge.measure(quantize::rebuild(graph_, plan_), "measuring the error");

    const bool may_search =
        !std::ranges::equal(highest, plan_.groups, {}, {}, &quantize::GroupChoice::precision);
    std::optional<double>& target = summary_.target_decibels;
    if (may_search || options_.precision == Precision::automatic || options_.target_decibels)
      target = options_.target_decibels.value_or(kDefaultTargetDecibels);
    const double margin = margin_for(record_.survey.scene_count());
    const double aim = target.value_or(0) + margin;
    const bool searches = may_search && verdict.worst().decibels < aim;
    if (searches) add_coding(Precision::int16);
    patches_.clear();
    std::map<Precision, Sensitivity> sensitivity = measure_sensitivity(graph_, plan_, judge);
    if (searches && has_choice_of_weights() &&
        widen_weights(
            choose_int16_weights(graph_, plan_, highest, sensitivity.at(Precision::int16), judge, aim))) {
      sensitivity = measure_sensitivity(graph_, plan_, judge);
      verdict = judge.measure(quantize::rebuild(graph_, plan_), "measuring the error");
    }
    if (searches)
      verdict = search_precisions(graph_, plan_, highest, sensitivity, judge, *target, margin, verdict);

    Findings findings = explain_plan(graph_, plan_, statistics_, pins_.constraints);
    explain_errors(graph_, plan_, judge, sensitivity, findings);
    summary_.held_out_samples = split.held_out_samples;
    summary_.errors = verdict.outputs;
    summary_.details = verdict.details;
    summary_.agreements = verdict.agreements;
    summary_.selections_are_forced = !judge.criteria().selections.empty();
    if (!target) return findings;
    const double surplus = verdict.worst().decibels - *target;
    if (surplus < 0) {
      summary_.notes.push_back(explain_miss(findings, verdict.worst(), *target, record_.chip.has_value()));
    } else {
      summary_.reason_for_no_verdict = reason_for_no_verdict(record_.survey, surplus);
    }
    summary_.meets_target = surplus >= 0 && summary_.reason_for_no_verdict.empty();
    return findings;
  }

  void drop_unused_filters() {
    for (auto& entry : plan_.codings) {
      std::erase_if(entry.second.filters, [&](const auto& filter) {
        return plan_.precision_of_layer(*graph_.nodes()[filter.first]) != entry.first;
      });
    }
  }

  const CompileRecord& record_;
  const CompileOptions& options_;
  CompileSummary& summary_;
  Graph graph_;
  quantize::Pins pins_;
  quantize::Statistics statistics_;
  quantize::ScaleSettings settings_;
  /// The ids of the tensors whose units are no longer the model's.
  std::set<size_t> equalized_;
  quantize::Patches patches_;
  quantize::Plan plan_;
};

}  // namespace

Planned plan_graph(const CompileRecord& record, quantize::Statistics statistics,
                   const CompileOptions& options, const std::map<std::string, Preprocessing>& pixel_inputs,
                   CompileSummary& summary) {
  return Planner(record, std::move(statistics), options, summary).run(pixel_inputs);
}

}  // namespace intaglio
