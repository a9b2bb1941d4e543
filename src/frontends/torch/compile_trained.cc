#include "frontends/torch/compile_trained.h"

#include <cmath>

#include "compiler/compile.h"
#include "compiler/import/inputs.h"
#include "compiler/lower/build.h"
#include "compiler/ops/ops.h"
#include "compiler/passes/passes.h"
#include "compiler/quantize/apply.h"
#include "compiler/quantize/calibration/calibrate.h"
#include "compiler/quantize/names.h"
#include "compiler/quantize/search/explain.h"
#include "compiler/verify.h"
#include "frontends/onnx/import.h"
#include "frontends/torch/readings.h"
#include "samples/sources/sample_spool.h"

namespace intaglio::training {
namespace {

using quantize::QuantParams;

/// Training uses signed codes, so its zero points count from the middle of the type.
QuantParams params_of(const QuantizedType& type, float scale, int32_t signed_zero_point) {
  const int32_t zero_point = signed_zero_point + type.middle();
  return {.scale = scale,
          .zero_point = zero_point,
          .range = {scale * static_cast<float>(type.min - zero_point),
                    scale * static_cast<float>(type.max - zero_point)},
          .rule = {RangeMethod::fixed}};
}

QuantParams covering(const QuantParams& a, const QuantParams& b, const QuantizedType& type) {
  if (a.zero_point == b.zero_point) return a.scale > b.scale ? a : b;
  const quantize::Range range = a.range.joined(b.range);
  const double scale = range.width() / type.intervals();
  return params_of(type, static_cast<float>(scale),
                   static_cast<int32_t>(std::nearbyint(-range.low / scale)) + type.min - type.middle());
}

class TrainedPlanner {
 public:
  TrainedPlanner(const Request& request, const ImportedModel& model, const Samples& samples,
                 const Recording& recording, const Trained& trained, CompileSummary& summary)
      : request_(request),
        model_(model),
        example_(samples.set.get()),
        recording_(recording),
        trained_(trained),
        summary_(summary),
        layout_(lay_out(request, model, recording)),
        plan_{layout_.structure},
        scales_(layout_.structure.scale_count()) {}

  Quantized run() {
    take_precisions();
    take_scales();
    for (const auto& [precision, rung] : request_.target.rungs) add_coding(precision);
    Findings findings = explain_plan(layout_.graph, plan_, observe_example(), layout_.pins.constraints);
    if (trained_.compare) add_comparison(trained_.compare(run_deployed()), findings);
    Graph quantized = quantize::apply_plan(layout_.graph, plan_);
    passes::merge_duplicates(quantized);
    std::optional<Agreement> agreement = trained_.in_float ? judge_held_out(quantized) : std::nullopt;
    return {.source = ScaleSource::trained,
            .graph = std::move(quantized),
            .planned = {std::move(layout_.graph), std::move(plan_), std::move(findings)},
            .agreement = std::move(agreement)};
  }

 private:
  [[nodiscard]] Precision precision_of(int scale) const {
    return plan_.groups[plan_.structure.groups[scale]].precision;
  }

  void take_precisions() {
    plan_.groups.assign(plan_.structure.group_count, {Precision::float32, "training did not round it"});
    std::erase_if(layout_.readings,
                  [&](const Reading& reading) { return !trained_.learned.contains(reading.argument); });
    for (const Reading& reading : layout_.readings) {
      quantize::GroupChoice& group = plan_.groups[plan_.structure.group_of(*reading.value)];
      const Precision learned = trained_.learned.at(reading.argument).precision;
      if (group.precision == Precision::float32 || group.precision < learned)
        group = {learned, "as it was trained"};
    }
  }

  /// A graph with other shapes than those of training may join scales that training kept apart.
  void take_scales() {
    std::set<std::string> joined;
    for (const Reading& reading : layout_.readings) {
      const auto& [learned_precision, scales, zero_points] = trained_.learned.at(reading.argument);
      const QuantizedType& type = request_.target.activations(precision_of(reading.scales[0]));
      const int32_t finer = 1 << (type.bits - request_.target.activations(learned_precision).bits);
      for (size_t entry = 0; entry < std::max(scales.size(), reading.scales.size()); ++entry) {
        const size_t place = entry % scales.size();
        const QuantParams wanted =
            params_of(type, scales[place] / static_cast<float>(finer), zero_points.at(place) * finer);
        std::optional<QuantParams>& params = scales_[reading.scales[entry % reading.scales.size()]];
        if (finer > 1 || (params && params->range != wanted.range))
          joined.insert(quote(recording_.calls()[reading.argument.call].key));
        params = params ? covering(*params, wanted, type) : wanted;
      }
    }
    if (joined.empty()) return;
    summary_.notes.push_back(
        text("what ", some_of(std::vector(joined.begin(), joined.end())),
             " read must share a scale here, but did not in training, so it gets a range that covers all. "
             "To avoid that, calibrate with the shapes that you compile for"));
  }

  void add_coding(Precision precision) {
    // Training rounds weights to int8 at every precision.
    quantize::Coding& coding =
        plan_.codings[precision] = {{request_.target.activations(precision), kInt8Weights}};
    // Only channels that nothing reads have no scale.
    for (const std::optional<QuantParams>& params : scales_)
      coding.params.push_back(params.value_or(params_of(request_.target.activations(precision), 1, 0)));
    for (const size_t id : plan_.structure.kernels) {
      const Node& kernel = *layout_.graph.nodes()[id];
      if (plan_.precision_of_layer(kernel) == precision)
        coding.weights[id] =
            quantize_weights(kernel, input_params_of(kernel, plan_.structure, coding), coding.types);
    }
    share_scales_between_phases(coding);
  }

  /// Training gives each output channel's largest weight the code 127, as `quantize_weights` does. But a
  /// transposed convolution has become an output for each phase of a channel, and those need the channel's
  /// scale.
  void share_scales_between_phases(quantize::Coding& coding) const {
    const auto call_of = [&](size_t id) { return *recording_.layer_of(*layout_.graph.nodes()[id]); };
    std::map<size_t, std::vector<float>> scales_by_call;
    for (const auto& [id, weights] : coding.weights) {
      std::vector<float>& scales = scales_by_call[call_of(id)];
      scales.resize(recording_.calls()[call_of(id)].output_channels);
      const std::span own = weights.multipliers.values<float>();
      for (size_t output = 0; output < own.size(); ++output)
        scales[output % scales.size()] = std::max(scales[output % scales.size()], own[output]);
    }
    for (auto& [id, weights] : coding.weights) {
      const std::vector<float>& scales = scales_by_call.at(call_of(id));
      std::vector<float> multipliers(weights.multipliers.size());
      for (size_t output = 0; output < multipliers.size(); ++output)
        multipliers[output] = scales[output % scales.size()];
      if (std::ranges::equal(multipliers, weights.multipliers.values<float>())) continue;
      const Node& kernel = *layout_.graph.nodes()[id];
      weights = quantize_weights_at(kernel, input_params_of(kernel, plan_.structure, coding), coding.types,
                                    multipliers);
    }
  }

  [[nodiscard]] quantize::Statistics observe_example() const {
    quantize::Statistics statistics;
    if (example_ != nullptr)
      statistics = calibrate(layout_.graph, all_samples(*example_, request_.options.threads, {}));
    for (const size_t id : plan_.structure.rounded) statistics.values.try_emplace(id);
    return statistics;
  }

  [[nodiscard]] Deployed run_deployed() const {
    auto [graph, forms] = quantize::rebuild(layout_.graph, plan_);
    const std::vector<GraphOutput>& outputs = layout_.graph.outputs();
    for (const auto& [name, value] : outputs) graph.add_output('=' + name, forms[value->id].exact);
    for (const Reading& reading : layout_.readings) {
      Node* codes = forms[reading.value->id].codes;
      graph.add_output(text(reading.argument.call, ':', reading.argument.position),
                       reading.order ? ops::transpose(codes, *reading.order) : codes);
    }
    graph.prune();
    Deployed deployed{Session(build_model(graph), request_.options.threads).run(example_->read(0))};
    for (const auto& [name, value] : outputs)
      deployed.outputs[name] = std::move(deployed.codes.extract('=' + name).mapped());
    return deployed;
  }

  static void add_comparison(std::vector<ComparisonFinding> rows, Findings& findings) {
    for (LayerFinding& layer : findings.layers) {
      const auto row = std::ranges::find(rows, layer.name, &ComparisonFinding::name);
      if (row != rows.end()) layer.decibels = row->deployed_decibels;
    }
    findings.comparison = std::move(rows);
  }

  /// The example may have been calibrated or trained on, so its error says nothing of other inputs.
  [[nodiscard]] std::optional<Agreement> judge_held_out(const Graph& quantized) const {
    Graph reference = onnx::import_model(*trained_.in_float, model_.adapter.inputs);
    passes::simplify(reference);
    const SampleSet samples(open_samples(trained_.held_out, *trained_.in_float, {}, summary_.notes),
                            model_.adapter.inputs, {});
    const SamplePass held_out = all_samples(samples, request_.options.threads, {});
    const auto [verdict, selections_are_forced, is_looped, clipped] =
        judge_file(reference, build_model(quantized), held_out);
    summary_.held_out_samples = samples.size();
    summary_.errors = verdict.outputs;
    summary_.details = verdict.details;
    summary_.agreements = verdict.agreements;
    summary_.selections_are_forced = selections_are_forced;
    return model_.head ? measure_agreement(reference, quantized, *model_.head, held_out) : std::nullopt;
  }

  const Request& request_;
  const ImportedModel& model_;
  /// Null if there is no example.
  const SampleSet* example_;
  const Recording& recording_;
  const Trained& trained_;
  CompileSummary& summary_;
  Layout layout_;
  quantize::Plan plan_;
  /// Indexed by the scale's number in the structure.
  std::vector<std::optional<QuantParams>> scales_;
};

}  // namespace

Compilation compile_trained(onnx::SourceModel model, const Trained& trained, const CompileOptions& options,
                            const TargetChoice& target) {
  const Recording recording(model, trained.calls);
  const auto open = [&](const onnx::SourceModel&, CompileSummary&) -> std::unique_ptr<SampleSource> {
    if (trained.example.empty()) return nullptr;
    auto spool = std::make_unique<SampleSpool>();
    spool->add(trained.example);
    return spool;
  };
  const auto quantizer = [&](const Request& request, const ImportedModel& imported, const Samples& samples,
                             CompileSummary& summary) {
    return TrainedPlanner(request, imported, samples, recording, trained, summary).run();
  };
  return compile_model(std::move(model), open, options, {.target = target, .quantizer = quantizer});
}

}  // namespace intaglio::training
