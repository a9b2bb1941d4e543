#include "compiler/controls.h"

#include "base/file.h"
#include "compiler/option_text.h"
#include "control/overrides.h"
#include "control/plan_conflicts.h"
#include "control/plan_pins.h"

namespace intaglio {

namespace {

void adopt_march(const control::PlanFile& plan, CompileOptions& options) {
  if (!options.target && !plan.march.empty()) options.target = {plan.march};
  if (options.target && (plan.march.empty() ||
                         &targets::march_named(plan.march) != &targets::march_named(options.target->march))) {
    fail(ErrorKind::invalid_argument, "the plan ", quote(plan.path), " is for ",
         plan.march.empty() ? "the CPU" : plan.march, ", not for ", options.target->march,
         ". Save a plan with the same --march.");
  }
}

}  // namespace

Controls::Controls(const onnx::SourceModel& model, CompileOptions& options,
                   std::set<std::string> int16_weights, std::vector<std::string>& notes)
    : names_(model.graph), int16_weights_(std::move(int16_weights)) {
  if (options.plan) adopt_march(plan_.emplace(control::read_plan(*options.plan)), options);
  adopt_target(options);
  if (plan_) control::adopt_settings(*plan_, options, notes);
  check_options(options);
  if (options.statistics) statistics_.emplace(*options.statistics, read_file(*options.statistics));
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
  quantize::Pins pins = plan_ ? control::pins_of(*plan_, record.float_graph) : quantize::Pins();
  if (plan_ && !plan_->weights.empty() && plan_->weights != record.weights_digest &&
      control::drop_saved_ranges(pins))
    notes.emplace_back("the plan was saved for other weights, so its ranges are chosen anew");
  for (const Node* node : record.float_graph.nodes()) {
    if (!node->sources.empty() && int16_weights_.contains(node->sources.front()) &&
        quantize::multiplies_codes(*node))
      pins.constraints.int16_weights.insert(node->id);
  }
  control::apply_overrides(record.float_graph, names_, record.options.overrides, pins, notes);
  return pins;
}

std::optional<quantize::Statistics> Controls::statistics(CompileRecord& record) const {
  if (!statistics_) return std::nullopt;
  record.statistics_file = statistics_->bytes();
  return statistics_->decode(record.float_graph);
}

void check_unused_options(const CompileOptions& options, std::string_view reason, std::string_view advice,
                          std::vector<std::string>& notes) {
  if (options.plan || !options.overrides.empty()) {
    fail(ErrorKind::invalid_argument, options.plan ? "a plan" : "an override", " can have no effect, as ",
         reason, ". ", advice);
  }
  CompileOptions defaults{.precision = options.precision, .target = options.target};
  adopt_target(defaults);
  if (options.timing_only) return;
  std::vector<std::string_view> unused;
  if (options.target_decibels) unused.emplace_back("--target-db");
  if (options.activation_scales != defaults.activation_scales) unused.emplace_back("--activation-scales");
  if (options.symmetric != defaults.symmetric) unused.emplace_back("--symmetric");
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
       "float or for a model that is already quantized or trained. Leave out --save-plan and "
       "--save-statistics.");
}

}  // namespace intaglio
