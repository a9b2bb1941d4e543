#include "training/compile_trained.h"

#include <cmath>

#include "compiler/build.h"
#include "compiler/calibrate.h"
#include "compiler/compare.h"
#include "compiler/compile.h"
#include "compiler/explain.h"
#include "compiler/inputs.h"
#include "data/sample_spool.h"
#include "onnx/import.h"
#include "ops/ops.h"
#include "passes/passes.h"
#include "quantize/apply.h"
#include "quantize/names.h"
#include "training/readings.h"

namespace intaglio::training {
namespace {

using quantize::Scale;

/// How many codes there are below the middle one.
int32_t half_of(Precision precision) { return precision == Precision::int8 ? 128 : 32768; }

/// The runtime holds int8 codes as uint8.
int32_t shift_of(Precision precision) { return precision == Precision::int8 ? 128 : 0; }

Scale scale_of(Precision precision, float step, int32_t zero_point) {
  const int32_t half = half_of(precision);
  return {.step = step,
          .zero_point = zero_point + shift_of(precision),
          .range = {step * static_cast<float>(-half - zero_point),
                    step * static_cast<float>(half - 1 - zero_point)},
          .rule = {RangeMethod::fixed}};
}

Scale covering(const Scale& a, const Scale& b, Precision precision) {
  if (a.zero_point == b.zero_point) return a.step > b.step ? a : b;
  const quantize::Range range = a.range.joined(b.range);
  const double step = range.width() / (2 * half_of(precision) - 1);
  return scale_of(precision, static_cast<float>(step),
                  static_cast<int32_t>(std::nearbyint(-range.low / step)) - half_of(precision));
}

class TrainedPlanner {
 public:
  TrainedPlanner(CompileRecord& record, const Recording& recording, const Trained& trained,
                 CompileSummary& summary)
      : record_(record),
        recording_(recording),
        trained_(trained),
        summary_(summary),
        layout_(lay_out(record, recording)),
        plan_{layout_.structure},
        scales_(layout_.structure.scale_count()) {}

  Graph run() {
    const Graph& graph = record_.float_graph;
    take_precisions();
    take_scales();
    for (const Precision precision : {Precision::int8, Precision::int16}) add_coding(precision);
    Findings findings = explain_plan(graph, plan_, observe_example(), record_.pins.constraints);
    if (trained_.compare) add_comparison(trained_.compare(run_deployed()), findings);
    record_.is_trained = true;
    record_.planned = {graph.clone(), std::move(plan_), std::move(findings)};
    Graph quantized = quantize::apply_plan(record_.planned.graph, record_.planned.plan);
    passes::merge_duplicates(quantized);
    if (trained_.in_float) judge_held_out(quantized);
    return quantized;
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
      if (group.precision != Precision::int16)
        group = {trained_.learned.at(reading.argument).precision, "as it was trained"};
    }
  }

  /// The graph may join scales that training kept apart, where it has other shapes than those that were
  /// trained on.
  void take_scales() {
    std::set<std::string> joined;
    for (const Reading& reading : layout_.readings) {
      const auto& [learned_precision, steps, zero_points] = trained_.learned.at(reading.argument);
      const Precision precision = precision_of(reading.scales[0]);
      const int32_t finer = half_of(precision) / half_of(learned_precision);
      for (size_t entry = 0; entry < std::max(steps.size(), reading.scales.size()); ++entry) {
        const size_t place = entry % steps.size();
        const Scale wanted =
            scale_of(precision, steps[place] / static_cast<float>(finer), zero_points.at(place) * finer);
        std::optional<Scale>& scale = scales_[reading.scales[entry % reading.scales.size()]];
        if (finer > 1 || (scale && scale->range != wanted.range))
          joined.insert(quote(recording_.calls()[reading.argument.call].key));
        scale = scale ? covering(*scale, wanted, precision) : wanted;
      }
    }
    if (joined.empty()) return;
    summary_.notes.push_back(
        text("what ", quantize::some_of({joined.begin(), joined.end()}),
             " read must share a scale here, but did not in training, so it gets a range that covers all. "
             "To avoid that, calibrate with the shapes that you compile for"));
  }

  void add_coding(Precision precision) {
    quantize::Structure structure = plan_.structure;
    std::erase_if(structure.kernels, [&](size_t id) {
      return plan_.precision_of_layer(*record_.float_graph.nodes()[id]) != precision;
    });
    // Only channels that nothing reads have no scale.
    std::vector<Scale> scales(scales_.size());
    std::ranges::transform(scales_, scales.begin(), [&](const std::optional<Scale>& scale) {
      return scale.value_or(scale_of(precision, 1, 0));
    });
    const quantize::OperandTypes types{.codes = precision == Precision::int8 ? DType::u8 : DType::i16,
                                       .keeps_grid = true};
    plan_.codings[precision] = quantize::make_coding(record_.float_graph, structure, types, std::move(scales),
                                                     {}, Rounding::nearest, record_.options.threads);
  }

  [[nodiscard]] quantize::Statistics observe_example() const {
    quantize::Statistics statistics;
    if (record_.samples != nullptr)
      statistics = calibrate(record_.float_graph, all_samples(*record_.samples, record_.options.threads, {}));
    for (const size_t id : plan_.structure.rounded) statistics.values.try_emplace(id);
    return statistics;
  }

  [[nodiscard]] Deployed run_deployed() const {
    auto [graph, forms] = quantize::rebuild(record_.float_graph, plan_);
    const std::vector<GraphOutput>& outputs = record_.float_graph.outputs();
    for (const auto& [name, value] : outputs) graph.add_output('=' + name, forms[value->id].exact);
    for (const Reading& reading : layout_.readings) {
      Node* codes = forms[reading.value->id].codes;
      graph.add_output(text(reading.argument.call, ':', reading.argument.position),
                       reading.order ? ops::transpose(codes, *reading.order) : codes);
    }
    graph.prune();
    Deployed deployed{Session(build_model(graph), record_.options.threads).run(record_.samples->read(0))};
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
  void judge_held_out(const Graph& quantized) const {
    Graph reference = onnx::import_model(*trained_.in_float, record_.adapter.inputs);
    passes::simplify(reference);
    const SampleSet samples(open_samples(trained_.held_out, *trained_.in_float, summary_.notes),
                            record_.adapter.inputs, {});
    const auto [verdict, selections_are_forced, is_looped, clipped] =
        judge_file(reference, build_model(quantized), all_samples(samples, record_.options.threads, {}));
    summary_.held_out_samples = samples.size();
    summary_.errors = verdict.outputs;
    summary_.details = verdict.details;
    summary_.agreements = verdict.agreements;
    summary_.selections_are_forced = selections_are_forced;
  }

  CompileRecord& record_;
  const Recording& recording_;
  const Trained& trained_;
  CompileSummary& summary_;
  Layout layout_;
  quantize::Plan plan_;
  /// By their numbers in the structure.
  std::vector<std::optional<Scale>> scales_;
};

}  // namespace

Compilation compile_trained(onnx::SourceModel model, const Trained& trained, const CompileOptions& options) {
  const Recording recording(model, trained.calls);
  const auto open = [&](const onnx::SourceModel&, CompileSummary&) -> std::unique_ptr<SampleSource> {
    if (trained.example.empty()) return nullptr;
    auto spool = std::make_unique<SampleSpool>();
    spool->add(trained.example);
    return spool;
  };
  const auto quantizer = [&](CompileRecord& record, CompileSummary& summary) {
    return TrainedPlanner(record, recording, trained, summary).run();
  };
  return compile_model(std::move(model), open, options, {.quantizer = quantizer});
}

}  // namespace intaglio::training
