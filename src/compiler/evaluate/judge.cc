#include "compiler/evaluate/judge.h"

#include <numeric>

#include "compiler/io_adapters/feed.h"
#include "compiler/lower/build.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/ops.h"
#include "compiler/quantize/names.h"
#include "support/convert.h"
#include "support/dtype.h"
#include "support/shape.h"

namespace intaglio {

std::string probe::output_key(const std::string& output) { return "intaglio: output " + output; }
std::string probe::value_key(const quantize::JudgedValue& value) {
  return value.output ? output_key(*value.output) : text("intaglio: judged value ", value.id);
}
std::string probe::selection_key(size_t id) { return text("intaglio: selection ", id); }
std::string probe::own_mask_key(size_t id) { return text("intaglio: own mask ", id); }

namespace {

std::string label_key(size_t index) { return text("intaglio: parts of value ", index); }

/// An output has its true lengths. A value from inside a file can be had only at its capacity.
Node* as_probed(const quantize::JudgedValue& judged, Node* value) {
  return judged.output ? value : ops::unlimit(value);
}

/// Converts wrong ids to an SQNR: an error of 7% in an output is 23 dB, and so are 7% of wrong ids.
OutputError figure_of(const AgreementMeter& meter, std::string name) {
  const double share = meter.sure_disagreement();
  return {std::move(name), share > 0 ? decibels_of(share * share) : INFINITY, meter.agreement()};
}

void keep_lower(const OutputError& other, OutputError& error) {
  if (other.decibels < error.decibels) error = {error.name, other.decibels, other.cosine};
}

/// Calls `visit(figure, the highest target that it meets)` for each.
template <class Visit>
void for_each_figure(const Verdict& verdict, Visit visit) {
  for (const auto* errors : {&verdict.outputs, &verdict.details}) {
    for (const OutputError& error : *errors) visit(error, error.decibels);
  }
  if (verdict.in_other_light)
    visit(*verdict.in_other_light, verdict.in_other_light->decibels + kLightAllowance);
}

/// The figure that a rising target would miss first, with the highest target that it meets.
std::pair<OutputError, double> first_to_miss(const Verdict& verdict) {
  std::pair<OutputError, double> first = {{"", INFINITY, 1}, INFINITY};
  for_each_figure(verdict, [&](const OutputError& error, double met) {
    if (met < first.second) first = {error, met};
  });
  return first;
}

}  // namespace

/// The sums over the samples of one kind.
struct Judge::Tally {
  /// By the index of a judged value, a meter for each band.
  std::map<size_t, std::vector<BandMeter>> values;
  /// By the name of an output.
  std::map<std::string, AgreementMeter> ids;
  /// By the id of a selection.
  std::map<size_t, AgreementMeter> masks;
};

OutputError Verdict::worst() const { return first_to_miss(*this).first; }

double Verdict::decibels() const { return first_to_miss(*this).second; }

double Verdict::total_error() const {
  double total = 0;
  for_each_figure(*this, [&](const OutputError& /*error*/, double met) { total += relative_noise_at(met); });
  return total;
}

Judge::Judge(const Graph& graph, SamplePass pass, std::map<std::string, std::string> feedback)
    : pass_(std::move(pass)), feedback_(std::move(feedback)), criteria_(quantize::find_criteria(graph)) {
  pass_.run("running the float model", build_model(reference_for(graph)),
            [&](size_t place, const TensorMap& inputs, TensorMap sample) {
              const PassItem& item = pass_.items[place];
              for (size_t index = 0; index < values_.size() && item.is_judged && item.kind() == 0; ++index)
                values_[index].scorer.observe(sample.at(probe::value_key(criteria_.values[index])),
                                              labels_of(index, sample));
              sample.insert(inputs.begin(), inputs.end());
              spool_.add(sample);
            });
  for (Value& value : values_) value.scorer.sort_into_bands();
  find_usual_energies();
}

Graph Judge::reference_for(const Graph& graph) {
  const std::vector<std::string> names = quantize::name_values(graph);
  Graph reference = graph.clone();
  reference.clear_outputs();
  for (const quantize::JudgedValue& judged : criteria_.values) {
    Node* value = reference.nodes()[judged.id];
    const quantize::Parts parts = quantize::label_parts(*value);
    reference.add_output(probe::value_key(judged), as_probed(judged, value));
    const bool has_fixed_labels = parts.labels != nullptr && parts.labels->is_constant();
    if (parts.labels != nullptr && !has_fixed_labels)
      reference.add_output(label_key(values_.size()), as_probed(judged, parts.labels));
    values_.push_back({judged.output.value_or(names[judged.id] + ", before a selection"),
                       {parts, value->shape(), names, judged.holds_confidences},
                       has_fixed_labels ? to_vector<float>(*parts.labels->value) : std::vector<float>()});
  }
  for (const auto& [name, value] : graph.outputs()) {
    outputs_.emplace_back(name, value->id);
    if (std::ranges::count(criteria_.values, name, &quantize::JudgedValue::output) == 0)
      reference.add_output(probe::output_key(name), reference.nodes()[value->id]);
  }
  for (const size_t id : criteria_.selections) {
    selection_names_[id] = names[id];
    reference.add_output(probe::selection_key(id), ops::unlimit(reference.nodes()[id]));
  }
  reference.prune();
  return reference;
}

void Judge::find_usual_energies() {
  std::array<double, kItemKinds.size()> counts{};
  for (const PassItem& item : pass_.items) counts[item.kind()] += item.is_judged ? 1 : 0;
  for_each_sample("running the float model", SIZE_MAX, [&](const PassItem& item, const TensorMap& sample) {
    for (size_t index = 0; index < values_.size() && item.is_judged; ++index) {
      Value& value = values_[index];
      const Tensor& wanted = sample.at(probe::value_key(criteria_.values[index]));
      std::vector<BandMeter> meters = value.scorer.score(wanted, wanted, labels_of(index, sample));
      std::vector<BandMeter>& usual = value.usual[item.kind()];
      usual.resize(meters.size());
      if (item.kind() == 0) value.energies.push_back(0);
      for (size_t band = 0; band < meters.size(); ++band) {
        if (item.kind() == 0) value.energies.back() += meters[band].whole.signal;
        for (ErrorMeter* meter : {&meters[band].whole, &meters[band].offset})
          meter->signal /= counts[item.kind()];
        usual[band].add(meters[band]);
      }
    }
  });
}

std::span<const float> Judge::labels_of(size_t value, const TensorMap& sample) const {
  const auto own = sample.find(label_key(value));
  return own != sample.end() ? own->second.values<float>() : values_[value].labels;
}

bool Judge::rests_on_few_samples() const {
  return std::ranges::any_of(values_, [](const Value& value) {
    const std::vector<double>& energies = value.energies;
    const double sum = std::accumulate(energies.begin(), energies.end(), 0.0);
    const double squares = std::inner_product(energies.begin(), energies.end(), energies.begin(), 0.0);
    // sum^2 / squares is how many equal samples would give the same two figures.
    return 4 * sum * sum < squares * static_cast<double>(energies.size());
  });
}

void Judge::weigh(size_t value, const PassItem& item, const TensorMap& sample, Tensor& signs) const {
  const Tensor& wanted = sample.at(probe::value_key(criteria_.values[value]));
  const std::vector labels = padded(labels_of(value, sample), wanted.shape(), signs.shape());
  values_[value].scorer.weigh(signs, wanted, labels, values_[value].usual[item.kind()]);
  values_[value].scorer.discount_offsets(signs, labels, values_[value].usual[item.kind()]);
}

std::pair<Tensor, Tensor> Judge::goal(size_t value, const PassItem& item, const TensorMap& sample,
                                      const Shape& capacity) const {
  const Tensor& wanted = sample.at(probe::value_key(criteria_.values[value]));
  Tensor goal(DType::f32, capacity);
  std::ranges::copy(padded(wanted.values<float>(), wanted.shape(), capacity), goal.values<float>().begin());
  Tensor weights(DType::f32, capacity);
  std::ranges::transform(goal.values<float>(), weights.values<float>().begin(),
                         [](float element) { return std::isfinite(element) ? 1.0F : 0.0F; });
  values_[value].scorer.weigh(weights, wanted, padded(labels_of(value, sample), wanted.shape(), capacity),
                              values_[value].usual[item.kind()]);
  for (float& weight : weights.values<float>()) weight *= weight;
  return {std::move(goal), std::move(weights)};
}

Model Judge::build(quantize::Rebuilt probe, const Graph::Rule& rule) const {
  std::map<const Node*, size_t> selections;
  for (const size_t id : criteria_.selections) selections.emplace(probe.forms[id].exact, id);
  probe.graph.rewrite([&](Node& node) {
    if (Node* replacement = rule ? rule(node) : nullptr) return replacement;
    // The identities that marked roundings are no longer needed, and each would be lowered to a copy.
    if (node.is(Function::identity)) return node.input(0);
    const auto found = selections.find(&node);
    return found == selections.end() ? nullptr : add_input_like(node, probe::selection_key(found->second));
  });
  return build_model(probe.graph);
}

void Judge::visit_places(std::string_view stage, const std::vector<size_t>& places,
                         const SampleVisitor& visit) const {
  SamplePass some = pass_;
  some.items.clear();
  for (const size_t place : places) some.items.push_back(pass_.items[place]);
  auto place = places.begin();
  some.for_each(stage, [&](const PassItem& item) {
    TensorMap sample;
    for (auto& [name, input] : spool_.read(*place++))
      sample[name] = std::move(std::get<Tensor>(input.content));
    with_context(pass_.describe(item), [&] { visit(item, sample); });
  });
}

void Judge::for_each_sample(std::string_view stage, size_t count, const SampleVisitor& visit) const {
  std::vector<size_t> places(std::min(count, pass_.items.size()));
  for (size_t i = 0; i < places.size(); ++i) places[i] = i * pass_.items.size() / places.size();
  visit_places(stage, places, visit);
}

void Judge::repeat_samples(std::string_view stage, size_t count, const SampleVisitor& visit) const {
  const size_t size = pass_.items.size();
  // A stride near the golden ratio keeps like items apart, and one that is coprime visits them all.
  size_t stride = size * 5 / 8;
  while (std::gcd(stride, size) != 1) ++stride;
  std::vector<size_t> places(count);
  for (size_t i = 0; i < count; ++i) places[i] = i * stride % size;
  visit_places(stage, places, visit);
}

Verdict Judge::measure(quantize::Rebuilt candidate, std::string_view stage) const {
  for (const auto& [name, id] : outputs_)
    candidate.graph.add_output(probe::output_key(name), candidate.forms[id].exact);
  for (const quantize::JudgedValue& value : criteria_.values) {
    if (!value.output)
      candidate.graph.add_output(probe::value_key(value), as_probed(value, candidate.forms[value.id].exact));
  }
  return measure(build(std::move(candidate)), stage);
}

Verdict Judge::measure(const Model& probe, std::string_view stage,
                       const std::function<TensorMap(const PassItem&)>& inputs_for) const {
  Session session(probe, threads());
  Verdict verdict;
  std::array<Tally, kItemKinds.size()> tallies;
  TensorMap found;
  for_each_sample(stage, SIZE_MAX, [&](const PassItem& item, TensorMap& sample) {
    for (auto& [name, input] : inputs_for ? inputs_for(item) : TensorMap()) sample[name] = std::move(input);
    for (const auto& [output, input] : feedback_) {
      if (item.continues) sample.at(input) = found.at(probe::output_key(output));
    }
    found = io_adapters::decode_outputs(probe, run_on(session, sample));
    if (item.is_judged) add_figures(item, sample, found, tallies[item.kind()], verdict);
  });
  std::ranges::stable_sort(verdict.samples, {}, &SampleError::decibels);
  report(tallies[0], verdict);
  for (size_t kind = 1; kind < tallies.size(); ++kind) {
    if (std::ranges::count(pass_.items, kind, &PassItem::kind) == 0) continue;
    Verdict of_copies;
    report(tallies[kind], of_copies);
    OutputError& worst =
        kind == kLightKind ? verdict.in_other_light.emplace() : verdict.details.emplace_back();
    worst = of_copies.worst();
    worst.name = text(worst.name.empty() ? verdict.outputs[0].name : worst.name, ", ", kItemKinds[kind]);
  }
  return verdict;
}

void Judge::add_figures(const PassItem& item, const TensorMap& sample, const TensorMap& found, Tally& tally,
                        Verdict& verdict) const {
  SampleError worst{item.sample, "", INFINITY};
  for (size_t index = 0; index < values_.size(); ++index) {
    const Value& value = values_[index];
    const std::string key = probe::value_key(criteria_.values[index]);
    if (!found.contains(key)) continue;
    const Tensor& own = found.at(key);
    std::vector<BandMeter> meters =
        own.dtype() == DType::f32
            ? value.scorer.score(sample.at(key), own, labels_of(index, sample))
            : value.scorer.score(sample.at(key), convert(own, DType::f32), labels_of(index, sample));
    tally.values[index].resize(meters.size());
    for (size_t band = 0; band < meters.size(); ++band) {
      BandMeter& meter = meters[band];
      tally.values[index][band].add(meter);
      if (const BandMeter& usual = value.usual[0][band]; usual.whole.signal > meter.whole.signal)
        std::tie(meter.whole.signal, meter.offset.signal) = std::tie(usual.whole.signal, usual.offset.signal);
      if (const double decibels = meter.result("").decibels; decibels < worst.decibels)
        worst = {item.sample,
                 band == 0 ? value.name : text(value.name, ", ", value.scorer.band_names()[band]), decibels};
    }
  }
  for (const auto& [name, id] : outputs_) {
    if (const std::string key = probe::output_key(name); !is_float(sample.at(key).dtype()))
      tally.ids[name].add(sample.at(key), found.at(key));
  }
  for (const size_t id : criteria_.selections) {
    if (const auto own = found.find(probe::own_mask_key(id)); own != found.end())
      tally.masks[id].add(sample.at(probe::selection_key(id)), own->second);
  }
  if (item.kind() == 0) verdict.samples.push_back(std::move(worst));
}

void Judge::report(const Tally& tally, Verdict& verdict) const {
  std::map<std::string, OutputError> outputs;
  for (const auto& [name, id] : outputs_) outputs[name] = {name, INFINITY, 1};
  for (const auto& [name, meter] : tally.ids) {
    outputs[name] = figure_of(meter, name);
    verdict.agreements[name] = meter.agreement();
  }
  for (const auto& [index, meters] : tally.values) {
    const Value& value = values_[index];
    BandMeter whole;
    for (const BandMeter& band : meters) whole.add(band);
    const OutputError error = whole.result(value.name);
    criteria_.values[index].output ? void(outputs[value.name] = error) : verdict.details.push_back(error);
    for (size_t band = value.scorer.first_band_is_loudest() ? 1 : 0; band < meters.size(); ++band)
      verdict.details.push_back(meters[band].result(text(value.name, ", ", value.scorer.band_names()[band])));
    for (const std::string& name : criteria_.values[index].decided_outputs)
      keep_lower(error, outputs.at(name));
  }
  for (const auto& [id, meter] : tally.masks) {
    // Scores crowd around a threshold, so a good file flips more rows than class ids. So the dB are doubled.
    verdict.details.push_back(figure_of(meter, selection_names_.at(id) + ", the rows that it keeps"));
    verdict.details.back().decibels *= 2;
  }
  for (const auto& [name, id] : outputs_) verdict.outputs.push_back(outputs.at(name));
}

Node* add_input_like(const Node& like, std::string name) {
  Node* input = like.graph->add_input(std::move(name), {like.dtype(), like.shape()});
  for (const int64_t axis : like.type.bounded_axes()) input = ops::limit(input, axis, like.type.dim(axis));
  return input;
}

TensorMap run_on(Session& session, const TensorMap& sample) {
  TensorMap inputs;
  for (const TensorSpec& input : session.model().inputs()) inputs[input.name] = sample.at(input.name);
  return session.run(inputs);
}

}  // namespace intaglio
