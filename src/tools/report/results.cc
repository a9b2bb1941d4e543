#include "tools/report/results.h"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "compiler/evaluate/judge.h"
#include "compiler/stages.h"
#include "runtime/executable.h"
#include "tools/report/evaluation.h"
#include "tools/report/facts.h"
#include "tools/report/table.h"

namespace intaglio::report {
namespace {

std::string rescales_text(std::span<const RescaleFinding> rescales) {
  std::string result;
  for (const auto& [tensor, concatenation, reason] : rescales)
    result += text("  ", quote(tensor), " into ", quote(concatenation), ": ", printable(reason), '\n');
  return rescales.empty() ? "" : text(counted(std::ssize(rescales), "rescale"), ":\n", result);
}

std::string_view source_text(PreprocessingSource source) {
  if (source == PreprocessingSource::metadata) return " (from the model's metadata)";
  return source == PreprocessingSource::statistics ? " (from the statistics)" : "";
}

/// The sentence that says which samples the SQNRs were measured on.
std::string method_text(const Compilation& compilation) {
  const CompileSummary& summary = compilation.summary();
  const Stages& stages = compilation.stages();
  const std::string held_out =
      text("Error against float, on ", counted(summary.held_out_samples, "held-out sample"),
           stages.samples.loop.feedback.empty() ? "" : ", with the state fed back", ":\n");
  if (stages.quantized.source == ScaleSource::trained) return "The scales are training's. " + held_out;
  return text("Calibrated on ", counted(summary.calibration_samples, "sample"),
              stages.quantized.calibrated.survey.images.empty() ? "" : ", and on copies in other light", ". ",
              summary.held_out_samples > 0 ? held_out
              : summary.calibration_samples < 10
                  ? "With fewer than 10, none is held out, so this error against float is optimistic:\n"
                  : "They are one scene, so none is held out, and this error against float is optimistic:\n");
}

std::string verdict_text(const CompileSummary& summary, bool has_copies) {
  if (!summary.target_decibels) return "";
  if (!summary.reason_for_no_verdict.empty())
    return text("There is no verdict on the target of ", *summary.target_decibels,
                " dB: ", summary.reason_for_no_verdict, ".\n");
  return text("The target of ", *summary.target_decibels, " dB is ", summary.meets_target ? "met" : "not met",
              ".", has_copies ? text(" Copies in other light may be ", kLightAllowance, " dB under it.") : "",
              '\n');
}

}  // namespace

std::string decibels_text(double decibels) {
  return decibels == INFINITY ? "exact" : fmt::format("{:.1f}", decibels);
}

std::string errors_text(std::vector<OutputError> errors, std::span<const OutputError> details,
                        const std::map<std::string, double>& agreements, bool selections_are_forced) {
  errors.insert(errors.end(), details.begin(), details.end());
  Table table({"output", ">SQNR, dB", ">cosine", agreements.empty() ? "" : ">agreement"});
  for (const auto& [name, decibels, cosine] : errors) {
    table.add({name, decibels_text(decibels), fmt::format("{:.6f}", cosine),
               agreements.contains(name) ? fmt::format("{:.1f}%", 100 * agreements.at(name)) : ""});
  }
  return table.text() +
         (selections_are_forced ? "These are with the float model's choices at each TopK or filter.\n" : "");
}

std::string summary_text(const Compilation& compilation) {
  const CompileSummary& summary = compilation.summary();
  const Model& model = compilation.model();
  std::string result = text(
      "Size: ", size_text(model.executable().file().size()),
      "\nPrecision: ", precision_text(model.executable().program()), '\n',
      pixels_text(model, source_text(compilation.stages().request.preprocessing_source)), head_line(model));
  if (summary.errors.empty() && compilation.stages().quantized.source == ScaleSource::trained)
    result +=
        "The scales are training's. To measure the error, give held_out: batches that they were not set "
        "on.\n";
  if (summary.errors.empty()) return result;
  result += method_text(compilation);
  result += errors_text(summary.errors, summary.details, summary.agreements, summary.selections_are_forced);
  if (compilation.stages().quantized.agreement)
    result += agreement_text(*compilation.stages().quantized.agreement);
  result += verdict_text(summary, compilation.stages().quantized.planned.findings.has_light_figure);
  result += rescales_text(compilation.stages().quantized.planned.findings.rescales);
  for (const auto& [kind, message] : summary.warnings) {
    if (kind == SampleWarning::Kind::too_few && summary.reason_for_no_verdict.empty())
      result += text("Few samples: ", message, ".\n");
  }
  return result;
}

std::vector<std::string> urgent_warnings(const CompileSummary& summary) {
  std::vector<std::string> messages;
  for (const auto& [kind, message] : summary.warnings) {
    if (kind != SampleWarning::Kind::too_few) messages.push_back(message);
  }
  return messages;
}

std::string step_times_text(const Model& model, std::span<const double> seconds) {
  const std::vector<Step>& steps = model.executable().program().steps;
  const double total = std::accumulate(seconds.begin(), seconds.end(), 0.0);
  Table table({">step", "op", "precision", "output", ">time, us", ">share", ">GMAC/s", "nodes"});
  for (size_t index = 0; index < steps.size(); ++index) {
    const Step& step = steps[index];
    const double rate = static_cast<double>(step.multiply_adds) / seconds[index] / 1e9;
    table.add({text(index), step.op, step.precision, text(step.output.shape),
               fmt::format("{:.1f}", seconds[index] * 1e6),
               fmt::format("{:.1f}%", 100 * seconds[index] / total),
               step.multiply_adds > 0 ? fmt::format("{:.1f}", rate) : "", join(step.sources, ", ")});
  }
  return table.text();
}

}  // namespace intaglio::report
