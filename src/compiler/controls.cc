#include "compiler/controls.h"

#include "compiler/quantize/control/overrides.h"
#include "compiler/quantize/control/plan_conflicts.h"
#include "compiler/quantize/control/plan_pins.h"
#include "compiler/quantize/control/words.h"
#include "compiler/quantize/ranges/gates.h"
#include "support/file.h"

namespace intaglio {

namespace {

void adopt_plans_target(const control::PlanFile& plan, TargetChoice& choice) {
  const std::string planned = TargetChoice{plan.target_name, choice.describe}.described().name;
  if (!choice.name.empty() && planned != choice.name) {
    fail(ErrorKind::invalid_argument, "the plan ", quote(plan.path), " is for ",
         planned.empty() ? "the CPU" : planned, ", not for ", choice.name, ". Save a plan with the same --",
         kTargetNameKey, ".");
  }
  choice.name = planned;
}

}  // namespace

Controls::Controls(const onnx::SourceModel& model, CompileOptions& options, TargetChoice choice,
                   std::set<std::string> int16_weights, std::vector<std::string>& notes)
    : names_(model.graph), int16_weights_(std::move(int16_weights)) {
  if (options.plan) adopt_plans_target(plan_.emplace(control::read_plan(*options.plan)), choice);
  target_ = choice.described();
  target_.restrict(options);
  if (plan_) control::adopt_settings(*plan_, options, notes);
  // A plan may have asked for rounded products.
  target_.restrict(options);
  check_options(options);
  if (options.statistics) statistics_.emplace(*options.statistics);
}

void Controls::add_input_shapes(const onnx::SourceModel& model, CompileOptions& options) const {
  if (!statistics_) return;
  for (const onnx::SourceValue& input : model.graph.inputs) {
    const auto saved = statistics_->input_shapes().find(input.name);
    if (saved == statistics_->input_shapes().end()) continue;
    // A shape that does not fit is from another model's statistics, which `decode` reports.
    const auto fits = [](int64_t declared, int64_t size) { return declared < 0 || declared == size; };
    if (!input.shape || std::ranges::equal(*input.shape, saved->second.shape, fits))
      options.input_shapes.insert(*saved);
  }
}

std::set<size_t> Controls::gates_to_separate(Graph& graph) const {
  return plan_ ? control::separate_gates_of(*plan_, graph) : quantize::choose_gates_to_separate(graph);
}

quantize::Pins Controls::pins(const Graph& graph, const Request& request, const ImportedModel& model,
                              std::vector<std::string>& notes) const {
  quantize::Pins pins = plan_ ? control::pins_of(*plan_, graph, notes) : quantize::Pins();
  pins.keeps_saved_precisions = has_unsigned_plan();
  // One scale for each tensor is for other hardware, and its exports share the plan.
  pins.constraints.quantizes_attention =
      target_.has_quantized_attention && request.options.activation_scales == ActivationScales::per_channel;
  if (plan_ && !plan_->weights.empty() && plan_->weights != model.weights_digest &&
      control::drop_saved_ranges(pins))
    notes.emplace_back("the plan was saved for other weights, so its ranges are chosen anew");
  for (const Node* node : graph.nodes()) {
    if (!node->sources.empty() && int16_weights_.contains(node->sources.front()) &&
        quantize::multiplies_codes(*node))
      pins.constraints.wide_weights.insert(node->id);
  }
  control::apply_overrides(graph, names_, request.options.overrides, pins, notes);
  return pins;
}

void check_options(const CompileOptions& options) {
  if (!std::isfinite(options.target_decibels.value_or(0))) {
    fail(ErrorKind::invalid_argument, "the target is ", *options.target_decibels,
         " dB. Give a finite number, such as ", kDefaultTargetDecibels, ".");
  }
  control::check_range(options.ranges);
  for (const Override& request : options.overrides) {
    with_context(text("the override for ", quote(request.selector)), [&] {
      if (!request.precision && !request.range && !request.share_scale)
        fail(ErrorKind::invalid_argument, "it sets nothing. Give it a precision, a range or share_scale.");
      if (request.range) control::check_range(*request.range);
    });
  }
}

void check_unused_options(const CompileOptions& options, const TargetDescription& target,
                          std::string_view reason, std::string_view advice, std::vector<std::string>& notes) {
  if (options.plan || !options.overrides.empty()) {
    fail(ErrorKind::invalid_argument, options.plan ? "a plan" : "an override", " can have no effect, as ",
         reason, ". ", advice);
  }
  CompileOptions defaults{.precision = options.precision, .round_products = options.round_products};
  target.restrict(defaults);
  if (options.timing_only) return;
  std::vector<std::string_view> unused;
  if (options.target_decibels) unused.emplace_back("--target-db");
  if (options.activation_scales != defaults.activation_scales) unused.emplace_back("--activation-scales");
  if (options.symmetric != defaults.symmetric) unused.emplace_back("--symmetric");
  if (options.round_products) unused.emplace_back("--round-products");
  if (options.ranges != defaults.ranges) unused.emplace_back("--ranges");
  if (options.rounding != defaults.rounding) unused.emplace_back("--rounding");
  if (options.effort != defaults.effort) unused.emplace_back("--effort");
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
