#include "tools/report/verification.h"

#include <fmt/core.h>

#include "runtime/executable.h"
#include "tools/report/figures.h"
#include "tools/report/results.h"

namespace intaglio::report {
namespace {

constexpr size_t kMostNamedTensors = 3;

std::string clipped_text(std::span<const ClippedTensor> clipped) {
  if (clipped.empty()) return "nothing clipped";
  const auto describe = [](const ClippedTensor& tensor) {
    return tensor.overshoot > 1.05
               ? fmt::format("{} ({:.1f} times its range)", quote(tensor.name), tensor.overshoot)
               : quote(tensor.name);
  };
  const size_t named = std::min(clipped.size(), kMostNamedTensors);
  return text("clipped at ", join(clipped.first(named), ", ", describe),
              named < clipped.size() ? text(" and ", clipped.size() - named, " more") : "");
}

Json clipped_json(const ClippedTensor& tensor) {
  return {
      {"name", tensor.name}, {"decibels", figure(tensor.decibels)}, {"overshoot", figure(tensor.overshoot)}};
}

}  // namespace

std::string verification_text(const Verification& verification, const SampleSet& samples) {
  const Verdict& verdict = verification.verdict;
  std::string worst;
  for (size_t place = 0; place < verification.clipped.size(); ++place) {
    const SampleError& error = verdict.samples[place];
    if (error.decibels == INFINITY) break;
    worst += fmt::format("  {}: {:.1f} dB; {}\n", quote(samples.name(error.sample)), error.decibels,
                         clipped_text(verification.clipped[place]));
  }
  return text(
      "Error against float, on ", counted(samples.size(), "sample"),
      verification.is_looped ? ", with the state fed back" : "", ":\n",
      errors_text(verdict.outputs, verdict.details, verdict.agreements, verification.selections_are_forced),
      worst.empty() ? "" : "The worst samples:\n", worst);
}

Json verification_json(const Verification& verification, const Model& model, const SampleSet& samples,
                       std::string_view title, double min_decibels, std::span<const std::string> failures) {
  const Verdict& verdict = verification.verdict;
  Json rows = Json::array();
  for (const SampleError& error : verdict.samples) {
    const size_t place = rows.size();
    rows.push_back(
        {{"name", samples.name(error.sample)},
         {"decibels", figure(error.decibels)},
         {"worst", error.name},
         {"clipped", place < verification.clipped.size() ? array_of(verification.clipped[place], clipped_json)
                                                         : Json()}});
  }
  return {
      {"format", "intaglio-verification"},
      {"format_version", 1},
      {"title", title},
      {"min_decibels", figure(min_decibels)},
      {"passes", failures.empty()},
      {"failures", failures},
      {"outputs", outputs_json(model.executable().program().outputs, verdict.outputs, verdict.agreements)},
      {"details", array_of(verdict.details, error_json)},
      {"selections_are_forced", verification.selections_are_forced},
      {"samples", rows}};
}

}  // namespace intaglio::report
