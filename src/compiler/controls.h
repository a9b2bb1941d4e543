// Turns the overrides, the plan file and the statistics file into what the planner takes.
#pragma once

#include "compiler/import/imported_model.h"
#include "compiler/quantize/control/plan_file.h"
#include "compiler/quantize/control/selectors.h"
#include "compiler/quantize/control/statistics_file.h"
#include "compiler/quantize/structure/pins.h"

namespace intaglio {

class Controls {
 public:
  /// Reads the files, and puts the plan's settings into the options.
  Controls(const onnx::SourceModel& model, CompileOptions& options, TargetChoice choice,
           std::set<std::string> int16_weights, std::vector<std::string>& notes);

  /// Where there are no samples, takes the sizes of dynamic dimensions from the saved statistics.
  void add_input_shapes(const onnx::SourceModel& model, CompileOptions& options) const;

  /// The ids of the layers whose gates are separated: those that the plan lists, if there is one.
  [[nodiscard]] std::set<size_t> gates_to_separate(Graph& graph) const;
  [[nodiscard]] quantize::Pins pins(const Graph& graph, const Request& request, const ImportedModel& model,
                                    std::vector<std::string>& notes) const;

  /// Whether there is a plan that does not say which weights it is for.
  [[nodiscard]] bool has_unsigned_plan() const { return plan_ && plan_->weights.empty(); }

  /// Whether the plan or the statistics are of a build whose recurrences followed the size. No chip has
  /// those.
  [[nodiscard]] bool keep_recurrences_whole() const {
    return !target_.place &&
           (plan_ ? plan_->whole_recurrences : statistics_ && statistics_->has_whole_recurrences());
  }

  [[nodiscard]] std::optional<quantize::Statistics> statistics(const Graph& graph,
                                                               const ImportedModel& model) const {
    return statistics_ ? std::optional(statistics_->decode(graph, model.weights_digest)) : std::nullopt;
  }
  [[nodiscard]] const TargetDescription& target() const { return target_; }
  [[nodiscard]] std::optional<Preprocessing> saved_preprocessing() const {
    return statistics_ ? statistics_->preprocessing() : std::nullopt;
  }

 private:
  control::ModelNames names_;
  TargetDescription target_;
  /// As in `FrontEndOptions`.
  std::set<std::string> int16_weights_;
  std::optional<control::PlanFile> plan_;
  std::optional<control::StatisticsFile> statistics_;
};

/// Refuses meaningless numbers and empty overrides, whichever front end made the options.
void check_options(const CompileOptions& options);

/// Checks the options of a compilation that chooses no scales, for the `reason` given. It refuses overrides
/// and plans, and adds a note for the other options that need scales.
void check_unused_options(const CompileOptions& options, const TargetDescription& target,
                          std::string_view reason, std::string_view advice, std::vector<std::string>& notes);

[[noreturn]] void fail_without_scales();

}  // namespace intaglio
