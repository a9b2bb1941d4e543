// The overrides, the plan and the statistics of one compile, from its options to what the planner takes.
#pragma once

#include "compiler/record.h"
#include "control/plan_file.h"
#include "control/selectors.h"
#include "control/statistics_file.h"
#include "quantize/pins.h"

namespace intaglio {

class Controls {
 public:
  /// Reads the files, and puts the plan's settings into the options.
  Controls(const onnx::SourceModel& model, CompileOptions& options, std::set<std::string> int16_weights,
           std::vector<std::string>& notes);

  /// In place of samples, the statistics settle dynamic dimensions.
  void add_input_shapes(const onnx::SourceModel& model, CompileOptions& options) const;

  [[nodiscard]] quantize::Pins pins(const CompileRecord& record, std::vector<std::string>& notes) const;

  /// Whether there is a plan that does not say which weights it is for.
  [[nodiscard]] bool has_unsigned_plan() const { return plan_ && plan_->weights.empty(); }

  /// If there are any, the record keeps their file.
  std::optional<quantize::Statistics> statistics(CompileRecord& record) const;
  [[nodiscard]] std::optional<Preprocessing> saved_preprocessing() const {
    return statistics_ ? statistics_->preprocessing() : std::nullopt;
  }

 private:
  control::ModelNames names_;
  /// As in `FrontEndOptions`.
  std::set<std::string> int16_weights_;
  std::optional<control::PlanFile> plan_;
  std::optional<control::StatisticsFile> statistics_;
};

/// For a compile that chooses no scales, for the reason given. Overrides and plans are refused, and the other
/// options that need scales get a note.
void check_unused_options(const CompileOptions& options, std::string_view reason, std::string_view advice,
                          std::vector<std::string>& notes);

[[noreturn]] void fail_without_scales();

}  // namespace intaglio
