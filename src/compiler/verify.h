// Measures a compiled file against the ONNX model that it came from.
#pragma once

#include "compiler/evaluate/clipped_tensors.h"
#include "compiler/evaluate/judge.h"
#include "compiler/io_adapters/feed.h"

namespace intaglio {

/// Compiles the ONNX model in float, with the inputs and outputs of `model`, except that codes become floats.
/// Throws if `model` was compiled from another ONNX model.
Compilation float_twin(const Model& model, const std::filesystem::path& onnx_file);

/// The graph that a `Judge` takes for a compilation: with the file's inputs and outputs, not yet specialized.
Graph graph_to_judge_by(const Compilation& reference);

struct Verification {
  Verdict verdict;
  bool selections_are_forced = false;
  /// Whether each frame took its state from the one before.
  bool is_looped = false;
  /// The tensors that clip in each of the verdict's worst few samples.
  std::vector<std::vector<ClippedTensor>> clipped;
};

/// `pass` reads the graph's inputs, and `inputs_for` the model's where those differ.
Verification judge_file(const Graph& graph, const Model& model, const SamplePass& pass,
                        const std::function<TensorMap(const PassItem&)>& inputs_for = {},
                        const std::map<std::string, std::string>& feedback = {});

/// Judges the model on all the feed's samples, in the feedback loop that it was calibrated in, if any.
Verification verify_file(const Compilation& twin, const Model& model, io_adapters::Feed& feed, int threads,
                         const ProgressCallback& progress);

}  // namespace intaglio
