// Samples for a compiled model, whose inputs may not be the ONNX model's.
#pragma once

#include "compiler/io_adapters/adapter.h"
#include "intaglio/runtime.hpp"
#include "samples/sample_set.h"

namespace intaglio::io_adapters {

/// From a sample as the ONNX model takes it to what `model` does. An input batch repeats it.
TensorMap adapt_sample(const Model& model, const Adapter& adapter, const TensorMap& sample);

/// The outputs that hold codes become floats.
TensorMap decode_outputs(const Model& model, TensorMap outputs);

/// Opens samples that have these inputs.
using SampleOpener = std::function<std::unique_ptr<SampleSource>(const std::vector<TensorSpec>& inputs,
                                                                 std::vector<std::string>& notes)>;

/// Samples that are either exactly the compiled model's inputs, or photographs or arrays for the ONNX
/// model's.
class Feed {
 public:
  Feed(Model model, const SampleOpener& open, std::vector<std::string>& notes);

  [[nodiscard]] const SampleSet& samples() const { return *samples_; }
  [[nodiscard]] SampleSet& samples() { return *samples_; }
  /// Whether they are for the ONNX model's inputs, and not for the compiled model's.
  [[nodiscard]] bool needs_adapting() const { return needs_adapting_; }
  /// For `model`, which is the one given or another build of the same ONNX model.
  [[nodiscard]] TensorMap read(size_t index, const Model& model) const;
  [[nodiscard]] TensorMap read(size_t index) const { return read(index, model_); }

 private:
  Model model_;
  Adapter adapter_;
  std::optional<SampleSet> samples_;
  bool needs_adapting_ = false;
};

}  // namespace intaglio::io_adapters
