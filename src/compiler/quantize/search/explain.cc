#include "compiler/quantize/search/explain.h"

#include <cmath>
#include <ranges>

#include "compiler/ops/ops.h"
#include "compiler/quantize/names.h"
#include "compiler/quantize/structure/boundaries.h"

namespace intaglio {
namespace {

std::vector<double> histogram_of(const quantize::ValueStatistics& seen, quantize::Range extent) {
  constexpr int kBins = 64;
  std::vector<double> counts(kBins);
  const double per_unit = extent.width() > 0 ? kBins / extent.width() : 0;
  const auto spread = [&](double low, double high, double count) {
    low = (low - extent.low) * per_unit;
    high = (high - extent.low) * per_unit;
    const int first = std::clamp(static_cast<int>(low), 0, kBins - 1);
    const int last = std::clamp(static_cast<int>(high), 0, kBins - 1);
    for (int bin = first; bin <= last; ++bin)
      counts[bin] += first == last ? count
                                   : count * (std::min<double>(high, bin + 1) - std::max<double>(low, bin)) /
                                         (high - low);
  };
  for (const quantize::ChannelStatistics& channel : seen.channels) {
    spread(0, 0, channel.zeros());
    channel.for_each_bin([&](double low, double high, double count, int sign) {
      spread(sign > 0 ? low : -high, sign > 0 ? high : -low, count);
    });
  }
  return counts;
}

TensorFinding explain_tensor(const Node& value, const quantize::Plan& plan,
                             const quantize::ValueStatistics& seen) {
  const int group = plan.structure.group_of(value);
  TensorFinding finding{.sources = value.sources,
                        .shape = value.shape(),
                        .precision = plan.groups[group].precision,
                        .reason = plan.groups[group].reason,
                        .group = group,
                        .histogram = histogram_of(seen, seen.range()),
                        .extent = seen.range()};
  for (const quantize::ChannelStatistics& channel : seen.channels) {
    finding.seen.push_back(channel.range());
    finding.is_equalized |= channel.factor != 1;
  }
  if (const quantize::Coding* coding = plan.coding_of(value)) {
    const std::vector<int>& scales = plan.structure.coded.at(value.id).scales;
    for (const int scale : scales) finding.covered.push_back(coding->params[scale].range);
    finding.rule = coding->params[scales[0]].rule;
  }
  return finding;
}

LayerFinding explain_layer(const Node& layer, const quantize::Plan& plan) {
  LayerFinding finding{.sources = layer.sources,
                       .precision = plan.precision_of_layer(layer),
                       .reason = "both its operands are computed in each run",
                       .multiply_adds = ops::multiply_adds(layer)};
  if (plan.structure.float_layers.contains(layer.id))
    finding.reason = plan.structure.float_layers.at(layer.id);
  for (const Node* input : layer.inputs) {
    if (!quantize::is_boundary(*input) || plan.coding_of(*input->input(0)) == nullptr) continue;
    const quantize::GroupChoice& choice = plan.groups[plan.structure.group_of(*input->input(0))];
    if (finding.precision == Precision::float32 || choice.precision > finding.precision)
      std::tie(finding.precision, finding.reason) = std::tie(choice.precision, choice.reason);
  }
  if (plan.structure.attention_groups.contains(layer.id))
    finding.reason = plan.groups[plan.structure.attention_groups.at(layer.id)].reason;
  if (!plan.structure.kernels.contains(layer.id)) return finding;
  finding.reason = plan.groups[plan.structure.group_of(*layer.input(0))].reason;
  if (const quantize::Coding* coding = plan.coding_of(*layer.input(0)))
    finding.rounding = coding->weights.at(layer.id).rounding;
  return finding;
}

}  // namespace

Findings explain_plan(const Graph& graph, const quantize::Plan& plan, const quantize::Statistics& statistics,
                      const quantize::Constraints& constraints) {
  const std::vector<std::string> names = quantize::name_values(graph);
  Findings findings;
  for (const auto& [id, name] : quantize::name_layers(graph)) {
    findings.layers.emplace_back(explain_layer(*graph.nodes()[id], plan)).name = name;
    if (constraints.wide_weights.contains(id) && plan.has_wide_weights(*graph.nodes()[id]))
      findings.layers.back().reason += "; its weights are int16 too";
  }
  for (const size_t id : plan.structure.rounded)
    findings.tensors.emplace_back(explain_tensor(*graph.nodes()[id], plan, statistics.values.at(id))).name =
        names[id];
  for (const auto& [edge, scale] : plan.structure.rescales) {
    const Node& joined = *graph.nodes()[edge.node];
    if (plan.coding_of(joined) != nullptr)
      findings.rescales.push_back(
          {names[joined.input(edge.input)->id], names[joined.id], constraints.rescales.at(edge)});
  }
  return findings;
}

void explain_errors(const Graph& graph, const quantize::Plan& plan, const Judge& judge,
                    const std::map<Precision, Sensitivity>& sensitivity, Findings& findings) {
  const std::map<size_t, std::string> layers = quantize::name_layers(graph);
  const auto observe = [&](quantize::Rebuilt rebuilt) {
    for (const auto& [id, name] : layers) rebuilt.graph.add_output(text(id), rebuilt.forms[id].exact);
    return Session(judge.build(std::move(rebuilt)), judge.threads());
  };
  Session reference = observe(quantize::rebuild_unrounded(graph, plan.structure));
  Session quantized = observe(quantize::rebuild(graph, plan));
  std::map<std::string, ErrorMeter> meters;
  constexpr size_t kSamples = 4;
  judge.for_each_sample("measuring each layer", kSamples,
                        [&](const PassItem& /*item*/, const TensorMap& sample) {
                          const TensorMap wanted = run_on(reference, sample);
                          for (const auto& [key, found] : run_on(quantized, sample))
                            meters[key].add(wanted.at(key), found);
                        });

  auto next = findings.layers.begin();
  for (const size_t id : std::views::keys(layers)) {
    LayerFinding& finding = *next++;
    const auto sensitivity_in = [&](Precision precision) -> std::optional<double> {
      if (precision == Precision::float32) return INFINITY;
      if (!sensitivity.contains(precision) || !sensitivity.at(precision).layers.contains(id))
        return std::nullopt;
      return decibels_of(sensitivity.at(precision).layers.at(id));
    };
    finding.decibels = meters[text(id)].result("").decibels;
    finding.sensitivity = sensitivity_in(finding.precision);
    finding.int8_sensitivity = sensitivity_in(Precision::int8);
  }
}

}  // namespace intaglio
