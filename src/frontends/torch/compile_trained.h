// From a trained model to a file with exactly its scales.
#pragma once

#include "compiler/quantize/search/findings.h"
#include "compiler/targets/target.h"
#include "frontends/torch/recording.h"

namespace intaglio::training {

/// How training rounds one argument.
struct Learned {
  Precision precision;
  /// One for all its elements, or one for each of its channels. int8 codes count from -128 here.
  std::vector<float> scales;
  std::vector<int32_t> zero_points;
};

/// What the deployed model computes for the example.
struct Deployed {
  /// Under "CALL:POSITION". A layer's input has its channels last, and int8 codes count from 0.
  TensorMap codes;
  TensorMap outputs;
};

struct Trained {
  std::vector<Call> calls;
  std::map<Argument, Learned> learned;
  /// For the report, and optional. It has no effect on any scale.
  TensorMap example;
  /// Optional, and only with an example.
  std::function<std::vector<ComparisonFinding>(const Deployed&)> compare;
  /// Optional: the model with its float weights, and samples that neither calibration nor training saw.
  std::optional<onnx::SourceModel> in_float;
  SampleStream held_out;
};

/// The model's weights are those that training rounded.
Compilation compile_trained(onnx::SourceModel model, const Trained& trained, const CompileOptions& options,
                            const TargetChoice& target);

}  // namespace intaglio::training
