#include "compiler/controls.h"

#include "control/overrides.h"
#include "control/plan_pins.h"

namespace intaglio {

Controls::Controls(const onnx::SourceModel& model, CompileOptions& options, std::vector<std::string>& notes)
    : names_(model.graph) {
  if (options.plan) control::adopt_settings(plan_.emplace(control::read_plan(*options.plan)), options, notes);
  if (options.statistics) statistics_.emplace(*options.statistics);
}

void Controls::add_input_shapes(const onnx::SourceModel& model, CompileOptions& options) const {
  if (!statistics_) return;
  for (const onnx::SourceValue& input : model.graph.inputs) {
    const auto saved = statistics_->input_shapes().find(input.name);
    if (saved == statistics_->input_shapes().end()) continue;
    // Shapes that do not fit are another model's, which decoding reports.
    const auto fits = [](int64_t declared, int64_t size) { return declared < 0 || declared == size; };
    if (!input.shape || std::ranges::equal(*input.shape, saved->second.shape, fits))
      options.input_shapes.insert(*saved);
  }
}

quantize::Pins Controls::pins(const CompileRecord& record, std::vector<std::string>& notes) const {
  quantize::Pins pins = plan_ ? control::pins_of(*plan_, record.graph) : quantize::Pins();
  control::apply_overrides(record.graph, names_, record.options.overrides, pins, notes);
  return pins;
}

std::optional<quantize::Statistics> Controls::statistics(CompileRecord& record,
                                                         std::vector<std::string>& notes) const {
  if (!statistics_) return std::nullopt;
  statistics_->note_other_preprocessing(record.options.preprocessing, notes);
  record.statistics_file = statistics_->bytes();
  return statistics_->decode(record.graph);
}

void check_unused_options(const CompileOptions& options, std::string_view reason, std::string_view advice,
                          std::vector<std::string>& notes) {
  if (options.plan || !options.overrides.empty()) {
    fail(ErrorKind::invalid_argument, options.plan ? "a plan" : "an override", " can have no effect, as ",
         reason, ". ", advice);
  }
  const CompileOptions defaults;
  std::vector<std::string_view> unused;
  if (options.target_decibels) unused.emplace_back("--target-db");
  if (options.activation_scales != defaults.activation_scales) unused.emplace_back("--activation-scales");
  if (options.symmetric) unused.emplace_back("--symmetric");
  if (options.ranges != defaults.ranges) unused.emplace_back("--ranges");
  if (options.rounding != defaults.rounding) unused.emplace_back("--rounding");
  if (options.statistics) unused.emplace_back("--statistics");
  if (!unused.empty())
    notes.push_back(
        text(join(unused, ", "), unused.size() == 1 ? " has" : " have", " no effect, as ", reason));
}

void fail_without_scales() {
  fail(ErrorKind::invalid_argument,
       "there is no plan and there are no statistics to save, as Intaglio chooses no scales with --precision "
       "float or for a model that is already quantized. Leave out --save-plan and --save-statistics.");
}

}  // namespace intaglio
