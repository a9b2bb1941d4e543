#pragma once

#include "compiler/error_meter.h"
#include "compiler/sample_pass.h"
#include "data/sample_spool.h"
#include "quantize/apply.h"
#include "quantize/criteria.h"

namespace intaglio {

struct Verdict {
  /// One for each of the model's outputs. One that is not float has the worst figure of its stand-ins.
  std::vector<OutputError> outputs;
  /// What else must meet the target: the smaller parts of outputs, and the values that selections go by.
  std::vector<OutputError> details;

  [[nodiscard]] OutputError worst() const;
};

/// Measures quantized graphs against the float one, as `quantize::Criteria` describes.
///
/// Scores beside boxes would vanish in one figure for the whole output. So the parts of an output are sorted
/// into bands of like size, and each band is judged by itself.
class Judge {
 public:
  /// Runs the float graph once on each sample, and keeps the results on disk.
  Judge(const Graph& graph, SamplePass pass);

  [[nodiscard]] Verdict measure(quantize::Rebuilt candidate, std::string_view stage) const;

  /// The model for a graph that has been given its outputs, with the selections as further inputs.
  [[nodiscard]] Model build(quantize::Rebuilt probe) const;
  /// Gives `visit` up to `count` samples: each with its inputs, its selections and the float model's results.
  void for_each_sample(std::string_view stage, size_t count,
                       const std::function<void(TensorMap& sample)>& visit) const;
  [[nodiscard]] int threads() const { return pass_.threads; }

  /// Whether a quarter of the samples or fewer hold some value's energy, as with a detector's scores where
  /// objects are rare. Other samples may then have a very different error.
  [[nodiscard]] bool rests_on_few_samples() const;

  [[nodiscard]] const quantize::Criteria& criteria() const { return criteria_; }
  /// For each element of a judged value: what makes its squared error a share of its band's energy.
  [[nodiscard]] Tensor weights_of(size_t value, const TensorMap& sample) const;

 private:
  struct Band {
    std::vector<size_t> parts;
    std::string name;
  };
  struct Value {
    std::string name;
    std::vector<size_t> origins;
    /// For each part.
    std::vector<ErrorMeter> reference;
    std::vector<int64_t> nonzero_counts;
    /// The largest first.
    std::vector<Band> bands;
    /// The sum of squares in each sample.
    std::vector<double> energies;
  };

  static void sort_into_bands(Value& value, const std::vector<std::string>& names);
  [[nodiscard]] Verdict verdict(const std::vector<std::vector<ErrorMeter>>& meters) const;

  SamplePass pass_;
  quantize::Criteria criteria_;
  std::vector<std::string> output_names_;
  std::vector<Value> values_;
  /// Each sample's inputs, judged values, labels and selections.
  SampleSpool spool_;
};

/// An input with the type of `like`. It is given at full capacity, whatever the lengths in a run.
Node* add_input_like(const Node& like, std::string name);

/// Runs on those of the sample's tensors that the model takes.
TensorMap run_on(Session& session, const TensorMap& sample);

}  // namespace intaglio
