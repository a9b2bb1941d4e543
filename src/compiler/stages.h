// What each stage of the pipeline gave. A compilation keeps these beside its file, for reports and exports.
#pragma once

#include "compiler/agreement.h"
#include "compiler/quantize/search/planner.h"
#include "support/output_files.h"

namespace intaglio {

/// Who chose the scales.
enum class ScaleSource : uint8_t { none, imported, calibrated, trained };

/// The result of the fifth stage: the plan, applied.
struct Quantized {
  ScaleSource source = ScaleSource::none;
  /// The graph has its roundings as nodes, and still has the ONNX model's inputs and outputs.
  Graph graph;
  /// Empty unless the source is `calibrated`.
  Calibrated calibrated;
  /// Empty unless `has_plan`.
  Planned planned;
  /// Empty unless the head is known and samples were held out.
  std::optional<Agreement> agreement;

  [[nodiscard]] bool has_plan() const { return source >= ScaleSource::calibrated; }
};

/// The result of the last stage.
struct Built {
  Model model;
  /// The graph that was lowered to the model's program.
  Graph graph;
  /// One sample as the model takes it, if there is a plan.
  TensorMap example;
};

struct Stages {
  /// The request's progress callback is cleared.
  Request request;
  ImportedModel model;
  Samples samples;
  Quantized quantized;
  Built built;
  /// Protects every file that the stages read from being overwritten.
  OutputFiles files;

  /// What `save_statistics` writes.
  [[nodiscard]] std::vector<std::byte> statistics_file() const;
};

}  // namespace intaglio
