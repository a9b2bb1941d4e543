// Samples for a compiled model, whose inputs may not be the ONNX model's.
#pragma once

#include "compiler/io_adapters/adapter.h"
#include "intaglio/runtime.hpp"
#include "samples/sample_set.h"

namespace intaglio::io_adapters {

/// Converts a sample for the ONNX model into the inputs of `model`. An input batch repeats the sample.
TensorMap adapt_sample(const Model& model, const Adapter& adapter, const TensorMap& sample);

/// Dequantizes the outputs that hold codes.
TensorMap decode_outputs(const Model& model, TensorMap outputs);

/// Opens samples that have these inputs.
using SampleOpener = std::function<std::unique_ptr<SampleSource>(const std::vector<TensorSpec>& inputs,
                                                                 std::vector<std::string>& notes)>;

/// Samples that are exactly the compiled model's inputs, or else photographs or arrays for the ONNX model's.
class Feed {
 public:
  Feed(Model model, const SampleOpener& open, std::vector<std::string>& notes);

  [[nodiscard]] const SampleSet& samples() const { return *samples_; }
  [[nodiscard]] SampleSet& samples() { return *samples_; }
  /// Whether the samples are for the ONNX model's inputs, and not for the compiled model's.
  [[nodiscard]] bool needs_adapting() const { return needs_adapting_; }
  /// Reads a sample as the inputs of `model`: the feed's own, or another build of the same ONNX model.
  [[nodiscard]] TensorMap read(size_t index, const Model& model) const {
    return adapted(samples_->read(index), model);
  }
  [[nodiscard]] TensorMap read(size_t index) const { return read(index, model_); }
  /// The same for a sample that has been read.
  [[nodiscard]] TensorMap adapted(TensorMap sample, const Model& model) const;

 private:
  Model model_;
  Adapter adapter_;
  std::optional<SampleSet> samples_;
  bool needs_adapting_ = false;
};

}  // namespace intaglio::io_adapters
