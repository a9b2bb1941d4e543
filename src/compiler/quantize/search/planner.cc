#include "compiler/quantize/search/planner.h"

#include "compiler/quantize/calibration/calibrate.h"
#include "compiler/quantize/control/plan_conflicts.h"
#include "compiler/quantize/control/plan_text.h"
#include "compiler/quantize/learn/bias_correction.h"
#include "compiler/quantize/learn/learn.h"
#include "compiler/quantize/names.h"
#include "compiler/quantize/ranges/per_tensor.h"
#include "compiler/quantize/search/confidence.h"
#include "compiler/quantize/search/costs.h"
#include "compiler/quantize/search/explain.h"
#include "compiler/quantize/search/first_precisions.h"
#include "compiler/quantize/search/islands.h"
#include "compiler/quantize/search/precision_search.h"
#include "compiler/quantize/search/weight_search.h"
#include "compiler/quantize/structure/boundaries.h"
#include "compiler/quantize/structure/box_decoding.h"
#include "compiler/quantize/structure/detection_filters.h"

namespace intaglio {
namespace {

/// Names the layers that hold the outputs under the target.
std::string explain_miss(const Findings& findings, const Verdict& verdict, double target, bool is_for_chip) {
  const OutputError worst = verdict.worst();
  const std::vector<LayerFinding> layers = findings.most_sensitive_layers();
  const auto describe = [](const LayerFinding& layer) {
    return text(quote(layer.name), " in ", quantize::name_of(layer.precision), " (", layer.reason, ")");
  };
  return text(
      "the target of ", target, " dB is not met: ", quote(worst.name), " is at ", in_tenths(worst.decibels),
      " dB",
      verdict.decibels() > worst.decibels ? text(", and may be only ", kLightAllowance, " dB under it") : "",
      ". ", layers.empty() ? "" : text("Most of the error comes from ", join(layers, ", ", describe), ". "),
      is_for_chip ? "Put such nodes in float, which runs on the board's CPU"
                  : "Leave the precision of those layers to the search",
      ", or lower --target-db");
}

constexpr std::string_view kStaleShifts =
    "the plan's bias_shifts no longer fit, so the biases are measured anew";

/// Every model that was measured under this SQNR had lost several points of mAP or top-1.
constexpr double kCollapsedDecibels = 10;

std::string explain_collapse(const Verdict& verdict, bool has_wider_integers) {
  const OutputError worst = verdict.worst();
  return text(quote(worst.name), " is at only ", in_tenths(worst.decibels),
              " dB, so expect a large loss of accuracy. ",
              has_wider_integers ? "Leave out --precision, and only the tensors that need it are widened"
                                 : "Put the most sensitive layers in float, or train the model");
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
  Planner(const Request& request, const ImportedModel& model, const Samples& samples,
          const Calibrated& calibrated, CompileSummary& summary)
      : options_(request.options),
        target_(request.target),
        model_(model),
        samples_(samples),
        calibrated_(calibrated),
        summary_(summary),
        graph_(calibrated.graph.clone()),
        pins_(calibrated.pins),
        statistics_(calibrated.statistics),
        settings_{options_.ranges, options_.symmetric,
                  options_.activation_scales == ActivationScales::per_channel} {
    // The fewer scenes there were, the further a new one may go. Headroom for that costs bits, which plain
    // int8 cannot win back by promotion, so it takes only what many samples have shown to be needed.
    const bool has_bits_to_spend = options_.precision != target_.lowest() && target_.rungs.size() > 1;
    const auto scenes = static_cast<double>(statistics_.scenes);
    if (has_bits_to_spend)
      settings_.caution = 1 + quantize::kPeaks / std::max<double>(scenes, quantize::kPeaks);
    // A shared scale, and plain int8 with under 32 samples, keep the default headroom of a quarter.
    if (options_.activation_scales == ActivationScales::per_channel &&
        (has_bits_to_spend || statistics_.samples >= 4 * quantize::kPeaks))
      settings_.most_headroom = quantize::kChannelHeadroom;
  }

  Planned run() {
    const auto pixel_inputs =
        target_.takes_pixel_codes ? model_.adapter.preprocessing() : std::map<std::string, Preprocessing>();
    for (const Node* input : graph_.inputs()) {
      if (target_.highest_from_camera && model_.adapter.cameras.contains(input->name))
        pins_.ceilings[input->id] = *target_.highest_from_camera;
      if (!pixel_inputs.contains(input->name) || pixel_ranges(pixel_inputs.at(input->name)).empty()) continue;
      settings_.pixel_ranges[input->id] = pixel_ranges(pixel_inputs.at(input->name));
      pins_.constraints.pixel_inputs.insert(input->id);
    }
    settle_structure();
    const quantize::Pins asked = pins_;
    const std::vector<quantize::Pin> from_readers =
        target_.rounds_between_ops()
            ? quantize::pins_from_readers(graph_, statistics_, target_.divides_by_tables)
            : quantize::pins_for_filters(graph_);
    pins_.values.insert(pins_.values.begin(), from_readers.begin(), from_readers.end());
    std::vector<Precision> highest =
        choose_first_precisions(graph_, pins_, options_.precision, target_, plan_, summary_.notes);
    if (target_.place && !options_.plan) leave_islands_in_float(asked, highest);
    widen(find_states(), highest, "it is a state that is carried from frame to frame");

    std::optional<SampleSplit> split;
    if (samples_.set != nullptr)
      split.emplace(
          split_samples(all_samples(*samples_.set, options_.threads, options_.progress), calibrated_.survey));
    if (split && options_.rounding != Rounding::nearest)
      patches_ = observe_patches(graph_, plan_.structure, *split);
    for (const quantize::GroupChoice& group : plan_.groups) add_coding(group.precision);
    if (split && pins_.has_learned_biases && plan_.codings.contains(target_.lowest()))
      restore_biases(*split, has_room(highest));
    Findings findings = split && !options_.timing_only
                            ? measure_and_search(*split, highest)
                            : explain_plan(graph_, plan_, statistics_, pins_.constraints);

    control::note_conflicts(graph_, plan_, asked, summary_.notes);
    note_narrow_weights(asked.constraints.wide_weights);
    pins_.constraints.float_layers = calibrated_.pins.constraints.float_layers;
    std::erase_if(pins_.constraints.wide_weights,
                  [&](size_t id) { return !plan_.has_wide_weights(*graph_.nodes()[id]); });
    CompileOptions settled = options_;
    if (!settled.plan) settled.target_decibels = summary_.target_decibels;
    std::string plan_text =
        control::plan_text(graph_, plan_, pins_.constraints, equalized_, calibrated_.separate_gates, settled,
                           target_.name, model_.weights_digest);
    drop_unused_weights();
    return {std::move(graph_), std::move(plan_), std::move(findings), std::move(plan_text)};
  }

 private:
  void settle_structure() {
    quantize::Constraints& constraints = pins_.constraints;
    quantize::constrain_to_placements(graph_, target_, model_.placements, pins_);
    if (!has_choice_of_weights() && !std::exchange(constraints.wide_weights, {}).empty())
      summary_.notes.emplace_back(text("int16 weights have no effect, as ",
                                       target_.name.empty() ? "the CPU" : target_.name,
                                       " has no such choice"));
    for (const size_t id : statistics_.unreached)
      constraints.float_layers.emplace(id, "calibration never reached it");
    if (options_.precision == Precision::automatic && target_.has_float) leave_recurrences_in_float();
    if (!options_.plan && target_.rounds_between_ops()) share_scales_across_operators();
    const std::vector<std::vector<size_t>> shared_in_plan = constraints.shared;
    for (const Node* input : graph_.inputs()) {
      if (model_.adapter.coded_inputs.contains(input->name)) constraints.shared.push_back({input->id});
    }
    constraints.one_scale_per_tensor = options_.activation_scales == ActivationScales::per_tensor;
    constraints.quantizes_attention &= target_.has_quantized_attention;
    if (constraints.one_scale_per_tensor) {
      // The float layers are fixed first, so that they do not depend on weights that equalization changes.
      constraints.float_layers = quantize::plan_structure(graph_, constraints).float_layers;
      equalized_ = quantize::equalize(graph_, statistics_, pins_, options_.symmetric);
      // Only the user's shared scales forbid a rescale.
      quantize::Constraints asked = constraints;
      asked.shared = calibrated_.pins.constraints.shared;
      for (const auto& rescale : quantize::find_rescales(graph_, asked, statistics_)) {
        if (!pins_.settled_concats.contains(rescale.first.node)) constraints.rescales.insert(rescale);
      }
    }
    plan_.structure = quantize::plan_structure(graph_, constraints);
    constraints.shared = shared_in_plan;
    control::drop_stale_ranges(graph_, plan_.structure, equalized_, pins_, summary_.notes);
  }

  void share_scales_across_operators() {
    std::vector<std::vector<size_t>> pairs = quantize::find_rectified_pairs(graph_);
    if (target_.interpolates_codes)
      std::ranges::move(quantize::find_interpolated_pairs(graph_), std::back_inserter(pairs));
    if (pairs.empty()) return;
    const quantize::Structure structure = quantize::plan_structure(graph_, pins_.constraints);
    std::vector<quantize::Pin> pins =
        quantize::pins_from_readers(graph_, statistics_, target_.divides_by_tables);
    pins.insert(pins.end(), pins_.values.begin(), pins_.values.end());
    const auto is_free = [&](size_t id) {
      return structure.coded.contains(id) && std::ranges::count(pins, id, &quantize::Pin::value) == 0;
    };
    for (const std::vector<size_t>& pair : pairs) {
      if (std::ranges::all_of(pair, is_free)) pins_.constraints.shared.push_back(pair);
    }
  }

  void leave_recurrences_in_float() {
    for (const Node* product : quantize::recurrent_products(graph_)) {
      if (std::ranges::count(pins_.values, product->input(0)->id, &quantize::Pin::value) == 0)
        pins_.constraints.float_layers.emplace(product->id, "a product in a recurrence is faster in float");
    }
  }

  void leave_islands_in_float(const quantize::Pins& asked, std::vector<Precision>& highest) {
    // Nodes that the user has forced onto the chip are often just such islands.
    if (options_.target && !options_.target->on_bpu.empty()) return;
    for (const std::set<int>& groups : quantize::find_islands(graph_, plan_, model_.placements)) {
      const auto is_inside = [&](const quantize::Pin& pin) {
        return plan_.structure.coded.contains(pin.value) &&
               groups.contains(plan_.structure.group_of(*graph_.nodes()[pin.value]));
      };
      if (std::ranges::any_of(asked.values, is_inside)) continue;
      for (const int group : groups) {
        plan_.groups[group] = {Precision::float32,
                               "too little lies between the CPU's nodes for a call to the chip"};
        highest[group] = Precision::float32;
      }
    }
  }

  /// A state's rounding error comes back in every frame, and its range grows as the frames go on.
  [[nodiscard]] std::set<size_t> find_states() const {
    std::set<size_t> states;
    for (const auto& [output, input] : samples_.loop.states) {
      states.insert((*std::ranges::find(graph_.inputs(), input, &Node::name))->id);
      states.merge(
          quantize::origins_of(*std::ranges::find(graph_.outputs(), output, &GraphOutput::name)->value));
    }
    return states;
  }

  /// Moves these values up from the lowest rung, unless a pin or the target holds them there. Returns whether
  /// any has changed.
  bool widen(const std::set<size_t>& values, const std::vector<Precision>& highest,
             const std::string& reason) {
    bool has_changed = false;
    for (const size_t id : values) {
      if (!plan_.structure.coded.contains(id)) continue;
      const int group = plan_.structure.group_of(*graph_.nodes()[id]);
      if (plan_.groups[group].precision != target_.lowest() || highest[group] <= target_.lowest()) continue;
      plan_.groups[group] = {target_.above(target_.lowest()), reason};
      has_changed = true;
    }
    return has_changed;
  }

  [[nodiscard]] quantize::Coding coding_for(Precision precision,
                                            std::vector<quantize::Range> learned = {}) const {
    const Rung& rung = target_.rungs.at(precision);
    const auto progress = [&](size_t done, size_t total) {
      if (options_.progress) options_.progress("rounding the weights", done, total);
    };
    quantize::ScaleSettings settings = settings_;
    settings.learned = std::move(learned);
    auto scales =
        quantize::choose_params(graph_, plan_.structure, statistics_, rung.operands, settings, pins_.values);
    quantize::Coding coding = quantize::make_coding(graph_, plan_.structure, rung.operands, std::move(scales),
                                                    patches_, options_.rounding, options_.threads, progress);
    if (rung.wide_weights)
      quantize::give_wide_weights(graph_, plan_.structure, pins_.constraints.wide_weights, *rung.wide_weights,
                                  coding);
    return coding;
  }

  void add_coding(Precision precision) {
    if (precision != Precision::float32 && !plan_.codings.contains(precision))
      plan_.codings[precision] = coding_for(precision);
  }

  /// Whether any group may still be promoted.
  [[nodiscard]] bool has_room(const std::vector<Precision>& highest) const {
    return !std::ranges::equal(highest, plan_.groups, {}, {}, &quantize::GroupChoice::precision);
  }

  void restore_biases(const SampleSplit& split, bool may_search) {
    // Stored shifts make up for errors that a promotion would remove.
    if (may_search && !std::exchange(pins_.bias_shifts, {}).empty())
      summary_.notes.emplace_back(kStaleShifts);
    if (pins_.bias_shifts.empty()) {
      quantize::learn_biases(graph_, split.learning, target_.lowest(), plan_);
    } else {
      plan_.codings.at(target_.lowest()).take_descended_shifts(pins_.bias_shifts);
    }
  }

  [[nodiscard]] bool has_choice_of_weights() const {
    return target_.rungs.at(target_.highest()).wide_weights.has_value();
  }

  void note_narrow_weights(const std::set<size_t>& asked) {
    std::vector<std::string> layers;
    for (const auto& [id, name] : quantize::name_layers(graph_)) {
      if (asked.contains(id) && plan_.precision_of_layer(*graph_.nodes()[id]) < target_.highest())
        layers.push_back(quote(name));
    }
    if (layers.empty()) return;
    summary_.notes.push_back(
        text("int16 weights need an int16 input, so those of ", some_of(layers), " stay int8. Ask for both"));
  }

  /// Returns whether any layer has changed.
  bool widen_weights(const std::set<size_t>& kernels) {
    quantize::give_wide_weights(graph_, plan_.structure, kernels,
                                *target_.rungs.at(target_.highest()).wide_weights,
                                plan_.codings.at(target_.highest()));
    pins_.constraints.wide_weights.insert(kernels.begin(), kernels.end());
    return !kernels.empty();
  }

  /// Learns ranges if the verdict misses the target by the margin. Returns whether it kept any.
  bool learn(const SampleSplit& split, const Judge& judge, double margin, bool may_search, Verdict& verdict) {
    const double target = options_.target_decibels.value_or(kDefaultTargetDecibels);
    const auto recode = [&](std::vector<quantize::Range> ranges) {
      return coding_for(target_.lowest(), std::move(ranges));
    };
    const quantize::LearningTask task{graph_, options_, split,           judge,     target_.lowest(),
                                      recode, target,   target + margin, may_search};
    if (quantize::replace_stale_shifts(task, plan_, verdict)) summary_.notes.emplace_back(kStaleShifts);
    // With few scenes, wider precisions are the safer cure.
    if (verdict.decibels() >= task.aim || (may_search && calibrated_.survey.scene_count() < kFewestScenes))
      return false;
    return quantize::learn(task, plan_, verdict);
  }

  Findings measure_and_search(const SampleSplit& split, const std::vector<Precision>& highest) {
    const Judge judge(graph_, split.judging, samples_.loop.feedback);
    Verdict verdict = judge.measure(quantize::rebuild(graph_, plan_), "measuring the error");

    const bool may_search = has_room(highest);
    std::optional<double>& target = summary_.target_decibels;
    if (may_search || options_.precision == Precision::automatic || options_.target_decibels)
      target = options_.target_decibels.value_or(kDefaultTargetDecibels);
    double margin = margin_for(calibrated_.survey.scene_count());
    if (learn(split, judge, margin, may_search, verdict))
      margin +=
          margin_for_learning(verdict.samples, calibrated_.survey.scene_count() - split.calibration_scenes);
    const double aim = target.value_or(0) + margin;
    // A model that reaches the aim with its first precisions is left alone.
    const bool searches = may_search && verdict.decibels() < aim;
    // One scale for each tensor is for other hardware, on which any int16 may be costly or missing.
    const std::set<size_t> distributions =
        may_search && options_.activation_scales == ActivationScales::per_channel
            ? quantize::find_averaged_distributions(graph_, plan_.structure)
            : std::set<size_t>();
    for (const auto& [precision, rung] : target_.rungs) {
      if (searches || !distributions.empty()) add_coding(precision);
    }
    patches_.clear();
    std::map<Precision, Sensitivity> sensitivity = measure_sensitivity(graph_, plan_, judge);
    if (searches && has_choice_of_weights() &&
        widen_weights(choose_wide_weights(graph_, plan_, highest, target_.highest(),
                                          sensitivity.at(target_.highest()), judge, aim))) {
      sensitivity = measure_sensitivity(graph_, plan_, judge);
      verdict = judge.measure(quantize::rebuild(graph_, plan_), "measuring the error");
    }
    if (searches)
      verdict =
          search_precisions(graph_, target_, plan_, highest, sensitivity, judge, *target, margin, verdict);
    // This nearly free gain comes after the search, so that the search cannot spend it elsewhere.
    if (widen(distributions, highest, "a layer takes this distribution's mean"))
      verdict = judge.measure(quantize::rebuild(graph_, plan_), "measuring the error");

    Findings findings = explain_plan(graph_, plan_, statistics_, pins_.constraints);
    explain_errors(graph_, plan_, judge, sensitivity, findings);
    summary_.held_out_samples = split.held_out_samples;
    summary_.errors = verdict.outputs;
    summary_.details = verdict.details;
    findings.has_light_figure = verdict.in_other_light.has_value();
    if (verdict.in_other_light) summary_.details.push_back(*verdict.in_other_light);
    summary_.agreements = verdict.agreements;
    summary_.selections_are_forced = !judge.criteria().selections.empty();
    if (!target) {
      if (verdict.decibels() < kCollapsedDecibels)
        summary_.notes.push_back(explain_collapse(verdict, target_.rungs.size() > 1));
      return findings;
    }
    const double surplus = verdict.decibels() - *target;
    if (surplus < 0) {
      summary_.notes.push_back(explain_miss(findings, verdict, *target, !target_.has_float));
    } else {
      summary_.reason_for_no_verdict = reason_for_no_verdict(calibrated_.survey, surplus);
    }
    summary_.meets_target = surplus >= 0 && summary_.reason_for_no_verdict.empty();
    return findings;
  }

  void drop_unused_weights() {
    for (auto& entry : plan_.codings) {
      std::erase_if(entry.second.weights, [&](const auto& quantized) {
        return plan_.precision_of_layer(*graph_.nodes()[quantized.first]) != entry.first;
      });
    }
  }

  const CompileOptions& options_;
  const TargetDescription& target_;
  const ImportedModel& model_;
  const Samples& samples_;
  const Calibrated& calibrated_;
  CompileSummary& summary_;
  Graph graph_;
  quantize::Pins pins_;
  quantize::Statistics statistics_;
  quantize::ScaleSettings settings_;
  quantize::Equalized equalized_;
  quantize::Patches patches_;
  quantize::Plan plan_;
};

}  // namespace

Planned plan_graph(const Request& request, const ImportedModel& model, const Samples& samples,
                   const Calibrated& calibrated, CompileSummary& summary) {
  return Planner(request, model, samples, calibrated, summary).run();
}

}  // namespace intaglio
