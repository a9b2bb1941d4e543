#pragma once

#include <memory>
#include <set>

#include "intaglio/preprocessing.hpp"
#include "samples/sources/sample_source.h"

namespace intaglio {

struct CheckedSample {
  TensorMap tensors;
  /// The inputs that were photographs. The others were arrays.
  std::set<std::string> photographs;
};

/// Samples as a model takes them. Each is one full set of inputs, and is never split or joined with another.
class SampleSet {
 public:
  /// An input that `by_input` lacks uses `preprocessing`. If the user did not state its mean and deviation,
  /// it applies only to uint8 inputs, and the other inputs take no photographs.
  SampleSet(std::unique_ptr<SampleSource> source, std::vector<TensorSpec> inputs,
            const Preprocessing& preprocessing, std::map<std::string, Preprocessing> by_input = {},
            bool is_stated = true);

  [[nodiscard]] size_t size() const { return source_->size(); }
  [[nodiscard]] std::string name(size_t index) const { return source_->name(index); }
  [[nodiscard]] std::vector<std::filesystem::path> files() const { return source_->files(); }
  [[nodiscard]] const std::vector<TensorSpec>& inputs() const { return inputs_; }

  /// Null for an input that takes no photographs.
  [[nodiscard]] const Preprocessing* preprocessing(const std::string& input) const;

  /// In later reads, each sample's arrays in `arrays` replace the sample's own arrays of the same names.
  void replace_arrays(std::unique_ptr<SampleSource> arrays) { replacements_ = std::move(arrays); }

  /// Returns tensors that fit the inputs' types and shapes, and may hold NaN. It is thread-safe.
  [[nodiscard]] TensorMap read(size_t index) const;

  /// Throws what `read` would, and refuses NaN too. It finds a bad sample before the work starts.
  CheckedSample check(size_t index) const;

  /// The two halves of `read`.
  [[nodiscard]] RawSample raw(size_t index) const { return source_->read(index); }
  [[nodiscard]] TensorMap fit(RawSample sample, size_t index) const;

 private:
  std::unique_ptr<SampleSource> source_;
  std::unique_ptr<SampleSource> replacements_;
  std::vector<TensorSpec> inputs_;
  std::map<std::string, Preprocessing> preprocessing_;
};

}  // namespace intaglio
