#include "tools/report/advice.h"

#include <cmath>

#include "compiler/quantize/plan.h"
#include "compiler/stages.h"
#include "tools/report/results.h"
#include "tools/report/shell_word.h"

namespace intaglio::report {
namespace {

std::string flag_to_widen(const LayerFinding& layer, const TargetDescription& target) {
  const Precision wider = target.above(layer.precision);
  // A value that starts with a dash would be read as a flag.
  return text("--set-precision", layer.name.starts_with('-') ? '=' : ' ',
              shell_word(text(layer.name, '=', quantize::name_of(wider))));
}

}  // namespace

std::vector<Advice> advise(const Compilation& compilation) {
  const CompileSummary& summary = compilation.summary();
  const CompileOptions& options = compilation.stages().request.options;
  const Findings& findings = compilation.stages().quantized.planned.findings;
  std::vector<Advice> advice;
  if (summary.errors.empty()) return advice;

  if (!urgent_warnings(summary).empty())
    advice.push_back({"First see to the warnings about the samples: every figure here depends on them."});

  const bool searches = options.precision == Precision::automatic;
  const bool misses = !summary.meets_target && summary.reason_for_no_verdict.empty();
  if (misses && !searches)
    advice.push_back({"Let the compiler widen the layers that the target needs.", "--precision auto"});

  const std::vector<LayerFinding> sensitive = findings.most_sensitive_layers();
  if (!sensitive.empty()) {
    advice.push_back({text(!misses    ? "For less error, widen the "
                           : searches ? "Widen the "
                                      : "Or widen the ",
                           sensitive.size() == 1 ? "layer that adds" : "layers that add", " the most error."),
                      join(sensitive, " ", [&](const LayerFinding& layer) {
                        return flag_to_widen(layer, compilation.stages().request.target);
                      })});
  }

  const auto is_promoted = [](const LayerFinding& layer) {
    return layer.precision != Precision::int8 && layer.int8_sensitivity.has_value();
  };
  if (searches && summary.meets_target && summary.target_decibels > 6 &&
      std::ranges::any_of(findings.layers, is_promoted)) {
    advice.push_back({"For speed, accept more error, so that more layers stay in int8.",
                      text("--target-db ", std::nearbyint(*summary.target_decibels - 3))});
  }
  return advice;
}

}  // namespace intaglio::report
