#pragma once

#include "compiler/chip.h"
#include "compiler/feedback.h"
#include "compiler/findings.h"
#include "compiler/input_uses.h"
#include "compiler/preprocessing_source.h"
#include "compiler/sample_split.h"
#include "data/output_files.h"
#include "data/sample_set.h"
#include "interface/adapter.h"
#include "quantize/plan.h"

namespace intaglio {

/// A float graph, and how it is quantized.
struct Planned {
  /// Scale may have moved between its layers.
  Graph graph;
  quantize::Plan plan;
  Findings findings;
  /// What `save_plan` writes.
  std::string text;
};

/// What a compilation keeps besides its file, for reports and exports.
struct CompileRecord {
  /// Without the callback for progress.
  CompileOptions options;
  /// Empty if the model came as bytes.
  std::filesystem::path model_path;
  /// It protects all that the compilation read.
  OutputFiles files;
  std::string weights_digest;
  PreprocessingSource preprocessing_source = PreprocessingSource::none;
  std::optional<Chip> chip;
  interface::Adapter adapter;
  std::map<std::string, InputUse> input_uses;
  /// By the name of an input or output.
  std::map<std::string, std::string> annotations;

  /// Simplified, and with the ONNX model's inputs and outputs.
  Graph float_graph;
  /// Null if there were none.
  std::shared_ptr<const SampleSet> samples;
  SampleSurvey survey;
  Loop loop;
  /// One of them, as the compiled model takes it.
  TensorMap example;
  /// What the plan and the overrides ask.
  quantize::Pins pins;
  /// Empty unless the compiler chose scales.
  std::vector<std::byte> statistics_file;
  /// Empty unless it did, or training did.
  Planned planned;
  bool has_imported_scales = false;
  bool is_trained = false;

  /// Quantized, and still with the ONNX model's inputs and outputs.
  Graph unadapted;
  /// What was lowered.
  Graph graph;

  [[nodiscard]] bool is_calibrated() const { return is_trained || !statistics_file.empty(); }
};

}  // namespace intaglio
