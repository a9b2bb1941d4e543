#include "frontends/torch/path_plan.h"

#include "compiler/import/inputs.h"
#include "compiler/quantize/calibration/calibrate.h"
#include "compiler/quantize/names.h"
#include "compiler/quantize/search/first_precisions.h"
#include "compiler/quantize/structure/boundaries.h"
#include "frontends/torch/roundings.h"
#include "samples/sources/sample_spool.h"
#include "support/float_mode.h"

namespace intaglio::training {

PathPlan::PathPlan(onnx::SourceModel model, std::vector<Call> calls, CompileOptions options,
                   const TargetChoice& target, const TensorMap& example)
    : request_{std::move(options), target.described()} {
  const IeeeMode mode;
  request_.target.restrict(request_.options);
  const Recording recording(model, std::move(calls));
  const std::vector<TensorSpec> inputs = settle_inputs(model, request_.options, nullptr);
  model_ = import_and_simplify(std::move(model), inputs, request_, notes_);
  layout_ = lay_out(request_, model_, recording);
  note_float_layers(recording);
  for (const size_t id : layout_.structure.kernels) {
    if (const std::optional call = recording.layer_of(*layout_.graph.nodes()[id])) layers_[id] = *call;
  }

  if (request_.target.rounds_between_ops()) pin_for_chip(example);
  pin_for_user(recording);
  quantize::Plan plan{layout_.structure};
  choose_first_precisions(layout_.graph, layout_.pins, request_.options.precision, request_.target, plan,
                          notes_);
  groups_ = std::move(plan.groups);
  const auto is_float = [&](const Node* value) {
    return groups_[layout_.structure.group_of(*value)].precision == Precision::float32;
  };
  std::erase_if(layout_.readings, [&](const Reading& reading) { return is_float(reading.value); });
  std::erase_if(layout_.results, [&](const auto& result) { return is_float(result.second); });
}

void PathPlan::note_float_layers(const Recording& recording) {
  std::vector<std::string> layers;
  for (const auto& [id, reason] : layout_.structure.float_layers) {
    const Node& layer = *layout_.graph.nodes()[id];
    const std::set<size_t> calls = recording.calls_of(layer);
    if (calls.empty() || !quantize::multiplies_codes(layer)) continue;
    const Call& call = recording.calls()[*calls.begin()];
    const std::string line = text(quote(call.key), " (", reason, ")");
    if (!call.is_float && std::ranges::count(layers, line) == 0) layers.push_back(line);
  }
  if (!layers.empty()) notes_.push_back("these layers stay in float: " + some_of(layers));
}

/// Precisions must be known before calibration. One sample is enough to reveal masks and positions.
void PathPlan::pin_for_chip(const TensorMap& example) {
  auto spool = std::make_unique<SampleSpool>();
  spool->add(example);
  const SampleSet samples(std::move(spool), model_.adapter.inputs, {});
  const Graph& graph = layout_.graph;
  layout_.pins.values = quantize::pins_from_readers(
      graph, calibrate(graph, all_samples(samples, request_.options.threads, {})));
}

void PathPlan::pin_for_user(const Recording& recording) {
  std::vector<quantize::Pin>& pins = layout_.pins.values;
  for (const Reading& reading : layout_.readings) {
    if (const std::optional precision = recording.calls()[reading.argument.call].reads)
      pins.push_back({.value = reading.value->id, .precision = precision, .rank = 1});
  }
  for (const auto& [index, value] : layout_.results) {
    const Call& call = recording.calls()[index];
    if (call.gives || call.range)
      pins.push_back({.value = value->id, .precision = call.gives, .rule = call.range, .rank = 1});
  }
  // Fixed ranges go last, since one holds for all values that share the scale, whatever their observers.
  std::ranges::stable_sort(
      pins, {}, [](const quantize::Pin& pin) { return pin.rule && pin.rule->method == RangeMethod::fixed; });
}

void PathPlan::add_sample(const TensorMap& inputs) {
  if (spool_ == nullptr) {
    auto spool = std::make_unique<SampleSpool>();
    spool_ = spool.get();
    samples_.set = std::make_shared<const SampleSet>(std::move(spool), model_.adapter.inputs, Preprocessing(),
                                                     std::map<std::string, Preprocessing>(), false);
  }
  spool_->add(inputs);
}

void PathPlan::search() {
  if (spool_ == nullptr || spool_->size() == searched_samples_) return;
  const IeeeMode mode;
  searched_ = search_path(request_, model_, layout_, samples_, notes_);
  searched_samples_ = spool_->size();
  for (const auto& [number, scale] : searched_.scales)
    groups_[layout_.structure.groups[number]].precision = scale.precision;
}

std::map<size_t, Tensor> PathPlan::searched_weights() const {
  std::map<size_t, Tensor> by_call;
  for (const auto& [id, codes] : searched_.weights) {
    if (layers_.contains(id)) by_call.emplace(layers_.at(id), *codes);
  }
  return by_call;
}

std::vector<quantize::QuantParams> PathPlan::choose_scales(
    std::span<const quantize::ValueStatistics* const> seen, size_t batches) const {
  const IeeeMode mode;
  const quantize::Structure& structure = layout_.structure;
  std::vector<quantize::Members> members(structure.scale_count());
  std::set<const Node*> counted_values;
  for (size_t index = 0; index < seen.size(); ++index) {
    const Reading& reading = layout_.readings.at(index);
    if (seen[index] == nullptr || !counted_values.insert(&untransposed(*reading.value)).second) continue;
    const std::vector<quantize::ChannelStatistics>& channels = seen[index]->channels;
    for (size_t i = 0; !channels.empty() && i < std::max(channels.size(), reading.scales.size()); ++i)
      members[reading.scales[i % reading.scales.size()]].push_back(&channels[i % channels.size()]);
  }

  const CompileOptions& options = request_.options;
  std::map<Precision, std::vector<quantize::QuantParams>> by_precision;
  std::vector<quantize::QuantParams> scales;
  for (size_t number = 0; number < structure.scale_count(); ++number) {
    Precision precision = groups_[structure.groups[number]].precision;
    // Nothing reads the scales of what stays in float.
    if (precision == Precision::float32) precision = request_.target.lowest();
    if (const auto found = searched_.scales.find(static_cast<int>(number)); found != searched_.scales.end()) {
      scales.push_back(quantize::params_covering(found->second.range, request_.target.activations(precision),
                                                 options.symmetric));
      continue;
    }
    std::vector<quantize::QuantParams>& all = by_precision[precision];
    if (all.empty())
      all = quantize::choose_params(layout_.graph, structure, members, batches,
                                    {request_.target.activations(precision)},
                                    {options.ranges, options.symmetric, false}, layout_.pins.values);
    scales.push_back(all[number]);
  }
  return scales;
}

}  // namespace intaglio::training
