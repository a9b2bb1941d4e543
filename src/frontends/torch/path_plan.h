// What the planner tells training about one path through a model.
#pragma once

#include "compiler/quantize/plan.h"
#include "compiler/quantize/ranges/quant_params.h"
#include "frontends/torch/readings.h"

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

  /// Chooses every scale of the structure. `seen` has each reading's statistics, or null if it saw no values.
  [[nodiscard]] std::vector<quantize::QuantParams> choose_scales(
      std::span<const quantize::ValueStatistics* const> seen, size_t batches) const;

 private:
  void pin_for_chip(const std::vector<TensorSpec>& inputs, const TensorMap& example);
  void pin_for_user(const Recording& recording);
  void note_float_layers(const Recording& recording);

  Request request_;
  Layout layout_;
  std::vector<quantize::GroupChoice> groups_;
  std::vector<std::string> notes_;
};

}  // namespace intaglio::training
