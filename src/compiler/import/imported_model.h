// The first stage: from an ONNX model to a simplified float graph.
#pragma once

#include "compiler/heads/head.h"
#include "compiler/import/input_uses.h"
#include "compiler/import/preprocessing_source.h"
#include "compiler/io_adapters/adapter.h"
#include "compiler/targets/target.h"
#include "samples/sources/sample_source.h"

namespace intaglio {

/// The options and the target, completed from the plan, the statistics and the model's metadata.
struct Request {
  CompileOptions options;
  TargetDescription target;
  PreprocessingSource preprocessing_source = PreprocessingSource::none;
};

/// All that later stages need of the ONNX model.
struct ImportedModel {
  /// Empty if the model came as bytes.
  std::filesystem::path path;
  std::string weights_digest;
  /// The simplified float graph, with the ONNX model's inputs and outputs.
  Graph graph;
  io_adapters::Adapter adapter;
  Placements placements;
  std::map<std::string, InputUse> input_uses;
  /// By the name of an input or output.
  std::map<std::string, std::string> annotations;
  /// The graph holds these values as constants, and does not read their inputs.
  TensorMap fixed_inputs;
  std::optional<heads::Head> head;
  /// By the name of a node, the PyTorch module that it came from.
  std::map<std::string, std::string> modules;
};

/// Frees `model` before simplifying, since the graph has its own copy of the weights.
ImportedModel import_and_simplify(onnx::SourceModel model, const std::vector<TensorSpec>& inputs,
                                  const Request& request, std::vector<std::string>& notes,
                                  const SampleSource* samples = nullptr);

}  // namespace intaglio
