// The fourth stage: from a float graph and its statistics to a plan.
#pragma once

#include "compiler/quantize/calibration/sample_split.h"
#include "compiler/quantize/calibration/samples.h"
#include "compiler/quantize/plan.h"
#include "compiler/quantize/search/findings.h"

namespace intaglio {

/// The result of the third stage: what calibration saw, and what the user has decided.
struct Calibrated {
  /// The float graph, with the target's boundaries.
  Graph graph;
  quantize::Pins pins;
  quantize::Statistics statistics;
  SampleSurvey survey;
  /// The names of the tensors whose gates have been separated in the graph.
  std::vector<std::string> separate_gates;
};

/// A float graph, and how it is quantized.
struct Planned {
  /// Cross-layer equalization may have changed its weights.
  Graph graph;
  quantize::Plan plan;
  Findings findings;
  /// What `save_plan` writes.
  std::string text;
};

/// Also fills in the summary's errors. Without samples nothing is searched or measured.
Planned plan_graph(const Request& request, const ImportedModel& model, const Samples& samples,
                   const Calibrated& calibrated, CompileSummary& summary);

/// As `plan_graph`, but if the result shows that a saved plan was for other weights or other preprocessing,
/// the plan's ranges are dropped from the pins and the graph is planned again. An unsigned plan names no
/// weights.
Planned plan_without_stale_ranges(const Request& request, const ImportedModel& model, const Samples& samples,
                                  Calibrated& calibrated, bool is_unsigned, CompileSummary& summary);

}  // namespace intaglio
