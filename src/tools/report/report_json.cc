#include "tools/report/report_json.h"

#include "compiler/evaluate/judge.h"
#include "compiler/quantize/control/words.h"
#include "compiler/quantize/plan.h"
#include "compiler/stages.h"
#include "runtime/executable.h"
#include "tools/report/advice.h"
#include "tools/report/evaluation.h"
#include "tools/report/facts.h"
#include "tools/report/figures.h"
#include "tools/report/timing.h"

namespace intaglio::report {
namespace {

/// Raise this when a key is removed or changes its meaning.
constexpr int kFormatVersion = 1;

/// Each list is in the order of its enum.
constexpr auto kRangeMethods =
    std::to_array({"learned", "min-max", "percentile", "kl", "least-error", "fixed"});
constexpr auto kWarningKinds = std::to_array({"too_few", "all_alike", "constant_input", "preprocessing"});

Json range_json(quantize::Range range) { return Json::array({figure(range.low), figure(range.high)}); }

Json details_json(const CompileSummary& summary, const Findings& findings) {
  Json details = array_of(summary.details, error_json);
  if (findings.has_light_figure) details.back()["allowance"] = kLightAllowance;
  return details;
}

/// The error is measured before any decoding.
std::vector<TensorSpec> judged_outputs(const Compilation& compilation) {
  if (!compilation.stages().request.options.head.decodes) return compilation.model().outputs();
  return compilation.stages().model.graph.output_specs();
}

Json module_json(const LayerFinding& layer, const ImportedModel& model) {
  if (model.modules.contains(layer.name)) return model.modules.at(layer.name);
  const auto known = std::ranges::find_if(
      layer.sources, [&](const std::string& node) { return model.modules.contains(node); });
  return known != layer.sources.end() ? Json(model.modules.at(*known)) : Json();
}

Json layer_json(const ImportedModel& model, const LayerFinding& layer) {
  return {{"name", layer.name},
          {"module", module_json(layer, model)},
          {"sources", layer.sources},
          {"precision", quantize::name_of(layer.precision)},
          {"reason", layer.reason},
          {"multiply_adds", layer.multiply_adds},
          {"rounding", layer.rounding ? Json(control::word_for(*layer.rounding)) : Json()},
          {"decibels", figure(layer.decibels)},
          {"alone_decibels", figure(layer.sensitivity)},
          {"alone_in_int8_decibels", figure(layer.int8_sensitivity)}};
}

/// Null unless the channels have scales of their own.
Json channels_json(const TensorFinding& tensor) {
  if (tensor.covered.size() != tensor.seen.size() ||
      std::ranges::adjacent_find(tensor.covered, std::not_equal_to{}) == tensor.covered.end())
    return nullptr;
  return {{"seen", array_of(tensor.seen, range_json)}, {"covered", array_of(tensor.covered, range_json)}};
}

Json tensor_json(const TensorFinding& tensor) {
  const bool is_rounded = !tensor.covered.empty();
  const RangeMethod method = tensor.rule.method;
  quantize::Range covered;
  for (const quantize::Range range : tensor.covered) covered = covered.joined(range);
  return {
      {"name", tensor.name},
      {"sources", tensor.sources},
      {"shape", tensor.shape},
      {"precision", quantize::name_of(tensor.precision)},
      {"reason", tensor.reason},
      {"group", tensor.group},
      {"equalized", tensor.is_equalized},
      {"range_method", is_rounded ? Json(kRangeMethods.at(static_cast<size_t>(method))) : Json()},
      {"percentile", is_rounded && method == RangeMethod::percentile ? Json(tensor.rule.percentile) : Json()},
      {"seen", range_json(tensor.extent)},
      {"covered", is_rounded ? range_json(covered) : Json()},
      {"histogram", array_of(tensor.histogram, figure)},
      {"channels", channels_json(tensor)}};
}

Json rescale_json(const RescaleFinding& rescale) {
  return {{"tensor", rescale.tensor}, {"concat", rescale.concatenation}, {"reason", rescale.reason}};
}

Json comparison_json(const ComparisonFinding& row) {
  return {{"name", row.name},
          {"fake_quantized_decibels", figure(row.simulated_decibels)},
          {"deployed_decibels", figure(row.deployed_decibels)},
          {"differing_codes", figure(row.share_of_differing_codes)},
          {"largest_difference", figure(row.largest_difference)}};
}

Json warning_json(const SampleWarning& warning) {
  return {{"kind", kWarningKinds.at(static_cast<size_t>(warning.kind))}, {"message", warning.message}};
}

Json advice_json(const Advice& advice) {
  return {{"text", advice.text}, {"flags", advice.flags.empty() ? Json() : Json(advice.flags)}};
}

/// Returns nothing if the model refuses made-up inputs, which should not cost the rest of the report.
std::optional<Timing> time_briefly(const Compilation& compilation) {
  const Stages& stages = compilation.stages();
  const Model& model = compilation.model();
  try {
    return time_model(
        model, stages.built.example.empty() ? made_up_inputs(model) : stages.built.example,
        {.threads = stages.request.options.threads, .seconds = 0.3, .fewest_runs = 1, .steps = true});
  } catch (const Error& error) {
    if (!stages.built.example.empty() || error.kind() == ErrorKind::internal) throw;
    return std::nullopt;
  }
}

Json timing_json(const Compilation& compilation, const Timing& timing) {
  return {{"seconds", figure(timing.median_seconds)},
          {"runs", timing.runs},
          {"isa", compilation.model().executable().kernels().name},
          {"threads", timing.threads},
          {"inputs", compilation.stages().built.example.empty() ? "made_up" : "sample"}};
}

Json steps_json(const Program& program, const std::optional<Timing>& timing) {
  Json steps = array_of(program.steps, step_json);
  for (size_t index = 0; index < steps.size(); ++index)
    steps[index]["seconds"] = timing ? figure(timing->step_seconds[index]) : Json();
  return steps;
}

std::string_view quantization_of(const Compilation& compilation) {
  return std::array{"none", "imported", "calibrated",
                    "trained"}[static_cast<size_t>(compilation.stages().quantized.source)];
}

}  // namespace

Json report_json(const Compilation& compilation, std::string_view title) {
  const CompileSummary& summary = compilation.summary();
  const Findings& findings = compilation.stages().quantized.planned.findings;
  const Program& program = compilation.model().executable().program();
  const std::optional<Timing> timing = time_briefly(compilation);
  const std::optional<Agreement>& agreement = compilation.stages().quantized.agreement;
  const bool has_verdict = summary.reason_for_no_verdict.empty();
  return {
      {"format", "intaglio-report"},
      {"format_version", kFormatVersion},
      {"title", title},
      {"quantization", quantization_of(compilation)},
      {"target_decibels", figure(summary.target_decibels)},
      {"meets_target", summary.target_decibels && has_verdict ? Json(summary.meets_target) : Json()},
      {"reason_for_no_verdict", has_verdict ? Json() : Json(summary.reason_for_no_verdict)},
      {"advice", array_of(advise(compilation), advice_json)},
      {"warnings", array_of(summary.warnings, warning_json)},
      {"notes", summary.notes},
      {"samples",
       {{"calibration", summary.calibration_samples},
        {"held_out", summary.held_out_samples},
        {"scenes", summary.scenes}}},
      {"file_bytes", compilation.model().bytes().size()},
      {"arena_bytes", program.arena_bytes},
      {"multiply_adds", multiply_adds_by_precision(program)},
      {"outputs", outputs_json(judged_outputs(compilation), summary.errors, summary.agreements)},
      {"details", details_json(summary, findings)},
      {"agreement", agreement ? agreement_json(*agreement, false) : Json()},
      {"selections_are_forced", summary.selections_are_forced},
      {"layers",
       array_of(findings.layers, std::bind_front(layer_json, std::cref(compilation.stages().model)))},
      {"tensors", array_of(findings.tensors, tensor_json)},
      {"rescales", array_of(findings.rescales, rescale_json)},
      {"comparison", array_of(findings.comparison, comparison_json)},
      {"timing", timing ? timing_json(compilation, *timing) : Json()},
      {"steps", steps_json(program, timing)},
  };
}

std::string dump_by_rows(const Json& facts) {
  const auto line = [](const Json& value) { return dump(value, -1); };
  const auto member = [&](const auto& entry) {
    const Json& value = entry.value();
    const bool has_rows = value.is_array() && !value.empty();
    return text("  \"", entry.key(),
                "\": ", has_rows ? text("[\n    ", join(value, ",\n    ", line), "\n  ]") : line(value));
  };
  return text("{\n", join(facts.items(), ",\n", member), "\n}\n");
}

}  // namespace intaglio::report
