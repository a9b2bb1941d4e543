// Compiles a model from quantization-aware training, with exactly the scales that it learned.
#pragma once

#include "compiler/quantize/search/findings.h"
#include "compiler/targets/target.h"
#include "frontends/torch/recording.h"

namespace intaglio::training {

/// How training rounds one argument.
struct Learned {
  Precision precision;
  /// One scale for the whole argument, or one for each channel. The zero points count in signed codes.
  std::vector<float> scales;
  std::vector<int32_t> zero_points;
};

/// What the deployed model computes for the example.
struct Deployed {
  /// Keyed by "CALL:POSITION". A layer's input has its channels last, and int8 codes count from 0.
  TensorMap codes;
  TensorMap outputs;
};

struct Trained {
  std::vector<Call> calls;
  std::map<Argument, Learned> learned;
  /// An optional input for the report. It has no effect on any scale.
  TensorMap example;
  /// Compares the deployed model with training's simulation. It is optional, and needs an example.
  std::function<std::vector<ComparisonFinding>(const Deployed&)> compare;
  /// Optional: the model with its float weights, and samples that neither calibration nor training saw.
  std::optional<onnx::SourceModel> in_float;
  SampleStream held_out;
};

/// `model` must hold the weights as training rounded them.
Compilation compile_trained(onnx::SourceModel model, const Trained& trained, const CompileOptions& options,
                            const TargetChoice& target);

}  // namespace intaglio::training
