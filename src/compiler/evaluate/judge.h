// The one measure of a model's error against float. The search, the summary, `verify`, training and the other
// tools all take their figures from here.
#pragma once

#include "compiler/evaluate/criteria.h"
#include "compiler/evaluate/sample_pass.h"
#include "compiler/evaluate/value_scorer.h"
#include "compiler/quantize/apply.h"
#include "samples/sources/sample_spool.h"

namespace intaglio {

struct SampleError {
  size_t sample;
  /// Names the sample's worst figure. The noise counts against the mean sample's signal if that is larger,
  /// since a photograph with nothing in it has almost none.
  std::string name;
  double decibels;
};

/// Copies in other light may be this many dB under a target. They are harsh enough to cost the float model up
/// to half of its accuracy, and its own error there hides more noise.
inline constexpr double kLightAllowance = 3;

struct Verdict {
  /// One for each of the model's outputs.
  std::vector<OutputError> outputs;
  /// The other figures that must meet the target: the smaller parts of outputs, the values that selections
  /// are based on, and the worst figure with a blank state.
  std::vector<OutputError> details;
  /// The worst of all figures on the copies in other light.
  std::optional<OutputError> in_other_light;
  /// As in `CompileSummary`.
  std::map<std::string, double> agreements;
  /// Each sample's error, worst first, without the copies in other light.
  std::vector<SampleError> samples;

  /// The figure that a rising target would miss first.
  [[nodiscard]] OutputError worst() const;
  /// The highest target that all figures meet.
  [[nodiscard]] double decibels() const;
  /// The sum over all figures of the noise, as a share of the signal.
  [[nodiscard]] double total_error() const;
};

/// The names of a probe's inputs and outputs. A probe is a model that takes the float model's selections
/// beside its own inputs, and gives what is judged.
namespace probe {

std::string output_key(const std::string& output);
std::string value_key(const quantize::JudgedValue& value);
std::string selection_key(size_t id);
/// Names the mask that the probe would have chosen itself. That mask is judged in place of the floats before
/// it, where a file never stores those.
std::string own_mask_key(size_t id);

}  // namespace probe

/// Measures models against a float graph, as `quantize::Criteria` describes.
class Judge {
 public:
  using SampleVisitor = std::function<void(const PassItem& item, TensorMap& sample)>;

  /// Runs the float graph once on each item, and keeps the results on disk. `feedback` is as in `Loop`.
  Judge(const Graph& graph, SamplePass pass, std::map<std::string, std::string> feedback = {});

  [[nodiscard]] Verdict measure(quantize::Rebuilt candidate, std::string_view stage) const;
  /// `inputs_for` is for a probe whose own inputs are not the float graph's.
  [[nodiscard]] Verdict measure(const Model& probe, std::string_view stage,
                                const std::function<TensorMap(const PassItem&)>& inputs_for = {}) const;

  /// Builds a probe from a graph that already has its outputs. The selections become further inputs.
  /// `rule` may replace other nodes.
  [[nodiscard]] Model build(quantize::Rebuilt probe, const Graph::Rule& rule = {}) const;
  /// Gives `visit` up to `count` items, evenly spread: each with its inputs, its selections and the float
  /// model's results.
  void for_each_sample(std::string_view stage, size_t count, const SampleVisitor& visit) const;
  /// The same for exactly `count` items, in an order that mixes their kinds and repeats them evenly.
  void repeat_samples(std::string_view stage, size_t count, const SampleVisitor& visit) const;
  [[nodiscard]] int threads() const { return pass_.threads; }

  /// Whether a quarter of the samples or fewer hold some value's energy, as with a detector's scores where
  /// objects are rare. Other samples may then have a very different error.
  [[nodiscard]] bool rests_on_few_samples() const;

  [[nodiscard]] const quantize::Criteria& criteria() const { return criteria_; }
  /// Scales each of a judged value's random signs so that its squared error is a share of its band's energy.
  void weigh(size_t value, const PassItem& item, const TensorMap& sample, Tensor& signs) const;

  /// The float model's value, and what a squared error in each element counts for, both at this capacity.
  [[nodiscard]] std::pair<Tensor, Tensor> goal(size_t value, const PassItem& item, const TensorMap& sample,
                                               const Shape& capacity) const;

 private:
  struct Value {
    std::string name;
    ValueScorer scorer;
    /// Each element's part, as in `Parts::labels`. Empty if the labels vary, so that each sample has its own.
    std::vector<float> labels;
    /// The float model's meters for a mean sample of each kind.
    std::array<std::vector<BandMeter>, kItemKinds.size()> usual;
    /// The sum of squares in each sample.
    std::vector<double> energies;
  };
  struct Tally;

  [[nodiscard]] Graph reference_for(const Graph& graph);
  void find_usual_energies();
  void visit_places(std::string_view stage, const std::vector<size_t>& places,
                    const SampleVisitor& visit) const;
  [[nodiscard]] std::span<const float> labels_of(size_t value, const TensorMap& sample) const;
  void add_figures(const PassItem& item, const TensorMap& sample, const TensorMap& found, Tally& tally,
                   Verdict& verdict) const;
  void report(const Tally& tally, Verdict& verdict) const;

  SamplePass pass_;
  std::map<std::string, std::string> feedback_;
  quantize::Criteria criteria_;
  /// The name and the node id of each of the graph's outputs.
  std::vector<std::pair<std::string, size_t>> outputs_;
  std::map<size_t, std::string> selection_names_;
  std::vector<Value> values_;
  /// Each item's inputs, judged values, labels and selections.
  SampleSpool spool_;
};

/// Adds an input with the type of `like`. It must be given at full capacity, whatever the lengths in a run.
Node* add_input_like(const Node& like, std::string name);

/// Runs on those of the sample's tensors that the model takes.
TensorMap run_on(Session& session, const TensorMap& sample);

}  // namespace intaglio
