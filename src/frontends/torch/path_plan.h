// What the planner tells training about one path through a model.
#pragma once

#include "compiler/quantize/plan.h"
#include "compiler/quantize/ranges/quant_params.h"
#include "frontends/torch/path_search.h"
#include "frontends/torch/readings.h"
#include "samples/sources/sample_spool.h"

namespace intaglio::training {

class PathPlan {
 public:
  /// `example` holds the inputs that the path was recorded with.
  PathPlan(onnx::SourceModel model, std::vector<Call> calls, CompileOptions options,
           const TargetChoice& target, const TensorMap& example);

  /// The layout leaves out the readings and results of values that stay in float.
  [[nodiscard]] const Layout& layout() const { return layout_; }
  /// Indexed by the group's number.
  [[nodiscard]] const std::vector<quantize::GroupChoice>& groups() const { return groups_; }
  [[nodiscard]] const TargetDescription& target() const { return request_.target; }
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

  /// Keeps the inputs of a run of this path on disk, for `search`.
  void add_sample(const TensorMap& inputs);
  /// Lets the compiler's planner choose precisions, ranges and weights on those samples, if there are new
  /// ones.
  void search();

  /// By the index of a layer's call: the codes that `search` chose for its weights, as [outputs, taps...,
  /// inputs].
  [[nodiscard]] std::map<size_t, Tensor> searched_weights() const;

  /// Chooses every scale of the structure that `search` has not. `seen` has each reading's statistics, or
  /// null if it saw no values.
  [[nodiscard]] std::vector<quantize::QuantParams> choose_scales(
      std::span<const quantize::ValueStatistics* const> seen, size_t batches) const;

 private:
  void pin_for_chip(const TensorMap& example);
  void pin_for_user(const Recording& recording);
  void note_float_layers(const Recording& recording);

  Request request_;
  ImportedModel model_;
  Layout layout_;
  std::vector<quantize::GroupChoice> groups_;
  std::vector<std::string> notes_;
  Samples samples_;
  /// The source of `samples_`, which owns it.
  SampleSpool* spool_ = nullptr;
  size_t searched_samples_ = 0;
  Searched searched_;
  /// By the id of a kernel, the index of its call.
  std::map<size_t, size_t> layers_;
};

}  // namespace intaglio::training
