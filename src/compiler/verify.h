// A compiled file against the ONNX model that it came from.
#pragma once

#include "compiler/evaluate/clipped_tensors.h"
#include "compiler/evaluate/judge.h"
#include "compiler/io_adapters/feed.h"

namespace intaglio {

/// The ONNX model in float, with the inputs and outputs that `model` has, but floats for codes. Throws if
/// `model` was compiled from another.
Compilation float_twin(const Model& model, const std::filesystem::path& onnx_file);

/// The graph that a judge takes for a compilation: with its file's inputs and outputs, and not yet
/// specialized.
Graph graph_to_judge_by(const Compilation& reference);

struct Verification {
  Verdict verdict;
  bool selections_are_forced = false;
  /// Whether each frame took its state from the one before.
  bool is_looped = false;
  /// For the first few of the verdict's samples.
  std::vector<std::vector<ClippedTensor>> clipped;
};

/// `pass` reads the graph's inputs, and `inputs_for` the model's, if they are others.
Verification judge_file(const Graph& graph, const Model& model, const SamplePass& pass,
                        const std::function<TensorMap(const PassItem&)>& inputs_for = {},
                        const std::map<std::string, std::string>& feedback = {});

/// On all the feed's samples, in the loop that the model was calibrated in, if there was one.
Verification verify_file(const Compilation& twin, const Model& model, io_adapters::Feed& feed, int threads,
                         const ProgressCallback& progress);

}  // namespace intaglio
