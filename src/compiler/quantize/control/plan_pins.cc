#include "compiler/quantize/control/plan_pins.h"

#include "compiler/ops/ops.h"
#include "compiler/quantize/control/words.h"
#include "compiler/quantize/names.h"
#include "compiler/quantize/ranges/gates.h"
#include "support/nearest.h"

namespace intaglio::control {
namespace {

constexpr std::string_view kOrigin = "set by the plan";

using Ids = std::map<std::string, size_t>;

size_t find_id(const PlanFile& plan, const PlanName& name, const Ids& ids, std::string_view kind) {
  if (const auto found = ids.find(name.spelling); found != ids.end()) return found->second;
  std::vector<std::string> known;
  for (const auto& [spelling, id] : ids) known.push_back(spelling);
  plan.refuse(name.line, "the model has no ", kind, " named ", quote(name.spelling), ". ",
              suggest_nearest(name.spelling, known));
}

class PlanResolver {
 public:
  PlanResolver(const PlanFile& plan, const Graph& graph)
      : plan_(plan), graph_(graph), widest_(quantize::plan_structure(graph)) {
    for (const auto& [id, name] : quantize::name_layers(graph)) {
      if (graph.nodes()[id]->is(ops::kConv)) layers_[spelling_of(name)] = id;
      if (ops::match_attention(*graph.nodes()[id])) attention_[spelling_of(name)] = id;
    }
    const std::vector<std::string> names = quantize::name_values(graph);
    for (const Node* node : graph.nodes()) {
      const std::string spelling = spelling_of(names[node->id]);
      if (!widest_.coded.contains(node->id)) {
        unrounded_.insert(spelling);
        continue;
      }
      values_[spelling] = node->id;
      if (node->is(ops::kConcat)) concats_[spelling] = node->id;
    }
  }

  quantize::Pins run(std::vector<std::string>& notes) {
    pins_.has_learned_biases = plan_.learned_biases;
    quantize::Constraints& constraints = pins_.constraints;
    for (const PlanName& name : plan_.float_layers)
      constraints.float_layers[find_id(plan_, name, layers_, "layer with weights")] = kOrigin;
    for (const PlanName& name : plan_.int16_weights)
      constraints.wide_weights.insert(find_id(plan_, name, layers_, "layer with weights"));
    pin_attention(notes);
    for (const PlanShifts& entry : plan_.bias_shifts) add_shifts(entry);
    // Fewer kernels may want a tensor's scales along another axis.
    const quantize::Structure unshared = quantize::plan_structure(graph_, constraints);
    const std::set<std::string> outdated = find_outdated(notes);
    for (const std::vector<PlanName>& names : plan_.shared_scales) {
      std::vector<size_t>& ids = constraints.shared.emplace_back();
      for (const PlanName& name : names) {
        if (!outdated.contains(name.spelling)) ids.push_back(find_id(plan_, name, values_, "rounded tensor"));
      }
      if (ids.empty()) constraints.shared.pop_back();
    }
    for (const PlanEntry& entry : plan_.tensors) {
      if (!outdated.contains(entry.name.spelling)) add_tensor(entry, unshared);
    }
    if (plan_.rescales) {
      for (const auto& [name, id] : concats_) pins_.settled_concats.insert(id);
      for (const PlanEntry& entry : *plan_.rescales) {
        if (!outdated.contains(entry.name.spelling)) add_rescale(entry);
      }
    }
    return std::move(pins_);
  }

 private:
  /// The tensors that were rounded when the plan was saved, and that the chip's corrected rules leave in
  /// float. Only a saved entry has a reason.
  [[nodiscard]] std::set<std::string> find_outdated(std::vector<std::string>& notes) const {
    std::set<std::string> outdated;
    std::vector<std::string> quoted;
    for (const PlanEntry& entry : plan_.tensors) {
      const std::string& name = entry.name.spelling;
      if (plan_.target_name.empty() || entry.reason.empty() || !unrounded_.contains(name) ||
          values_.contains(name))
        continue;
      outdated.insert(name);
      quoted.push_back(quote(name));
    }
    if (!quoted.empty())
      notes.push_back(text("the plan rounds ", some_of(quoted), ", but only the CPU reads that, in float"));
    return outdated;
  }

  void pin_attention(std::vector<std::string>& notes) {
    for (const auto& [name, id] : attention_)
      pins_.attention[id] = {.value = id, .precision = Precision::float32, .origin = std::string(kOrigin)};
    std::vector<std::string> in_float;
    for (const PlanName& name : plan_.int8_attention) {
      const size_t id = find_id(plan_, name, attention_, "attention");
      pins_.attention.at(id).precision = Precision::int8;
      pins_.constraints.planned_attention.insert(id);
      if (!quantize::quantizable_attention(*graph_.nodes()[id])) in_float.push_back(quote(name.spelling));
    }
    if (!in_float.empty())
      notes.push_back(text("the plan's int8 attention ", some_of(in_float),
                           " stays in float, as it is too narrow or has a mask"));
  }

  quantize::Pin& add_pin(size_t id, const PlanEntry& entry) {
    if (const auto [first, is_new] = lines_.try_emplace({id, entry.input}, entry.name.line); !is_new)
      plan_.refuse(entry.name.line, quote(entry.name.spelling), " is also on line ", first->second,
                   ". Keep one.");
    return pins_.values.emplace_back(quantize::Pin{.value = id,
                                                   .precision = entry.precision,
                                                   .rule = entry.rule,
                                                   .ranges = entry.ranges,
                                                   .origin = std::string(kOrigin),
                                                   .rescaled_input = entry.input,
                                                   .ranges_for = entry.range_for});
  }

  void add_tensor(const PlanEntry& entry, const quantize::Structure& unshared) {
    const size_t id = find_id(plan_, entry.name, values_, "rounded tensor");
    const size_t channels = (unshared.coded.contains(id) ? unshared : widest_).coded.at(id).scales.size();
    if (const size_t count = entry.ranges.size();
        count > 1 && count != channels && count != widest_.coded.at(id).scales.size()) {
      plan_.refuse(entry.range_line, quote(entry.name.spelling), " has ", counted(channels, "scale"),
                   ", but ", count, " ranges. Give one [low, high] for all, or one for each.");
    }
    quantize::Pin& pin = add_pin(id, entry);
    if (entry.equalized == true) {
      pin.units = quantize::Units::equalized;
      pin.factors = entry.factors;
      if (const size_t count = widest_.coded.at(id).scales.size();
          !entry.factors.empty() && entry.factors.size() != count) {
        plan_.refuse(entry.factors_line, quote(entry.name.spelling), " has ", counted(count, "channel"),
                     ", but ", counted(entry.factors.size(), "factor"),
                     ". Delete `factors` to have them chosen anew.");
      }
    } else if (entry.equalized == false || !entry.ranges.empty()) {
      pin.units = quantize::Units::model;
    }
  }

  void add_shifts(const PlanShifts& entry) {
    const size_t id = find_id(plan_, entry.layer, layers_, "layer with weights");
    if (const size_t count = graph_.nodes()[id]->shape().back(); entry.shifts.size() != count) {
      plan_.refuse(entry.layer.line, quote(entry.layer.spelling), " has ", counted(count, "channel"),
                   ", but ", counted(entry.shifts.size(), "shift"),
                   ". Delete `bias_shifts` to have the biases measured anew.");
    }
    pins_.bias_shifts[id] = entry.shifts;
  }

  void add_rescale(const PlanEntry& entry) {
    const Node& concat = *graph_.nodes()[find_id(plan_, entry.name, concats_, "Concat of rounded tensors")];
    if (*entry.input >= concat.inputs.size() || concat.input(*entry.input)->size() == 0) {
      plan_.refuse(entry.name.line, quote(entry.name.spelling), " has no input ", *entry.input,
                   " with elements. Its inputs are 0 to ", concat.inputs.size() - 1, ".");
    }
    if (entry.ranges.size() > 1)
      plan_.refuse(entry.range_line, "a rescaled input has one scale. Give one [low, high].");
    add_pin(concat.id, entry);
    pins_.constraints.rescales[{concat.id, *entry.input}] = entry.reason.empty() ? kOrigin : entry.reason;
  }

  const PlanFile& plan_;
  const Graph& graph_;
  /// The structure without constraints, which has every possible integer kernel.
  quantize::Structure widest_;
  Ids layers_;
  Ids attention_;
  Ids values_;
  Ids concats_;
  std::set<std::string> unrounded_;
  std::map<std::pair<size_t, std::optional<size_t>>, int> lines_;
  quantize::Pins pins_;
};

std::string_view planned_word(auto choice) { return word_for(choice); }
std::string_view planned_word(bool value) { return value ? "true" : "false"; }

}  // namespace

void adopt_settings(const PlanFile& plan, CompileOptions& options, std::vector<std::string>& notes) {
  std::vector<std::string> adopted;
  const auto adopt = [&]<class Value>(const std::optional<Value>& planned, Value CompileOptions::* option,
                                      std::string_view key, std::string_view flag) {
    if (!planned || *planned == options.*option) return;
    const std::string setting = text('`', key, ": ", planned_word(*planned), '`');
    if (options.*option != CompileOptions().*option) {
      fail(ErrorKind::invalid_argument, flag, " contradicts ", setting, " in the plan ", quote(plan.path),
           ". Leave the flag out, or change that line.");
    }
    options.*option = *planned;
    adopted.push_back(setting);
  };
  if (plan.round_products.value_or(options.round_products) &&
      plan.activation_scales == ActivationScales::per_channel) {
    fail(ErrorKind::invalid_argument, "--round-products gives each tensor one scale, but the plan ",
         quote(plan.path),
         " has `activation_scales: per-channel`. Save a plan with that flag, or do without it.");
  }
  adopt(plan.activation_scales, &CompileOptions::activation_scales, "activation_scales",
        "--activation-scales");
  adopt(plan.symmetric, &CompileOptions::symmetric, "symmetric", "--symmetric");
  adopt(plan.round_products, &CompileOptions::round_products, "round_products", "--round-products");
  adopt(plan.rounding, &CompileOptions::rounding, "rounding", "--rounding");
  if (!options.target_decibels) options.target_decibels = plan.target_decibels;
  if (!adopted.empty()) notes.push_back("the plan sets " + join(adopted, ", "));

  const auto has_other_precision = [&](const PlanEntry& entry) {
    return entry.precision.value_or(options.precision) != options.precision;
  };
  if (options.precision != Precision::automatic && std::ranges::any_of(plan.tensors, has_other_precision))
    notes.emplace_back("--precision applies only to the tensors that have no precision in the plan");
  const auto has_range = [](const PlanEntry& entry) { return entry.rule || !entry.ranges.empty(); };
  if (options.ranges != RangeRule() && std::ranges::any_of(plan.tensors, has_range))
    notes.emplace_back("--ranges applies only to the tensors that have no range in the plan");
}

quantize::Pins pins_of(const PlanFile& plan, const Graph& graph, std::vector<std::string>& notes) {
  if (!plan.whole_recurrences && !plan.weights.empty() && ops::has_whole_recurrences(graph)) {
    fail(ErrorKind::invalid_argument, "the plan ", quote(plan.path),
         " is for a fixed size, where each time step of a recurrence has scales of its own. Save a plan with "
         "a bounded --input-shape: that one serves every size.");
  }
  return PlanResolver(plan, graph).run(notes);
}

std::set<size_t> separate_gates_of(const PlanFile& plan, const Graph& graph) {
  const std::vector<std::string> names = quantize::name_values(graph);
  Ids layers;
  for (const size_t id : quantize::find_gated_layers(graph)) layers[spelling_of(names[id])] = id;
  std::set<size_t> ids;
  for (const PlanName& name : plan.separate_gates)
    ids.insert(find_id(plan, name, layers, "tensor before a SiLU or a hard swish on a chip"));
  return ids;
}

}  // namespace intaglio::control
