#include "report/results.h"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "compiler/record.h"
#include "report/facts.h"
#include "report/table.h"
#include "runtime/executable.h"

namespace intaglio::report {
namespace {

std::string rescales_text(std::span<const RescaleFinding> rescales) {
  std::string result;
  for (const auto& [tensor, concatenation, reason] : rescales)
    result += text("  ", quote(tensor), " into ", quote(concatenation), ": ", printable(reason), '\n');
  return rescales.empty() ? "" : text(counted(std::ssize(rescales), "rescale"), ":\n", result);
}

}  // namespace

std::string errors_text(std::span<const OutputError> errors) {
  Table table({"output", ">dB", ">cosine"});
  for (const auto& [name, decibels, cosine] : errors) {
    table.add({name, decibels == INFINITY ? "exact" : fmt::format("{:.1f}", decibels),
               fmt::format("{:.6f}", cosine)});
  }
  return table.text();
}

std::string summary_text(const Compilation& compilation) {
  const CompileSummary& summary = compilation.summary();
  const Model& model = compilation.model();
  std::string result = text("Size: ", size_text(model.executable().file().size()),
                            "\nPrecision: ", precision_text(model.executable().program()), '\n');
  if (summary.errors.empty()) return result;
  if (compilation.record().is_trained) {
    result += "The scales are training's. Error against float, on the example:\n";
  } else {
    result += text("Calibrated on ", counted(summary.calibration_samples, "sample"), ". ");
    result += summary.held_out_samples > 0
                  ? text("Error against float, on ", summary.held_out_samples, " held-out samples:\n")
                  : "With fewer than 10, none is held out, so this error against float is optimistic:\n";
  }
  std::vector<OutputError> errors = summary.errors;
  errors.insert(errors.end(), summary.details.begin(), summary.details.end());
  result += errors_text(errors);
  if (summary.selections_are_forced)
    result += "These are with the float model's choices at each TopK or filter.\n";
  if (summary.target_decibels)
    result += text("The target of ", *summary.target_decibels, " dB is ",
                   summary.meets_target ? "met" : "not met", ".\n");
  result += rescales_text(compilation.record().planned.findings.rescales);
  for (const auto& [kind, message] : summary.warnings) {
    if (kind == SampleWarning::Kind::too_few) result += text("Few samples: ", message, ".\n");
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
