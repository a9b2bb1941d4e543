// The pipeline, from an ONNX model to a loaded .itg file.
#include "compiler/compile.h"

#include "compiler/controls.h"
#include "compiler/finish.h"
#include "compiler/heads/settle.h"
#include "compiler/import/inputs.h"
#include "compiler/import/timing_only.h"
#include "compiler/io_adapters/stored.h"
#include "compiler/passes/passes.h"
#include "compiler/quantize/apply.h"
#include "compiler/quantize/calibration/calibrate.h"
#include "compiler/quantize/calibration/sample_survey.h"
#include "compiler/quantize/calibration/sample_warnings.h"
#include "compiler/quantize/calibration/samples.h"
#include "compiler/quantize/imported.h"
#include "compiler/quantize/names.h"
#include "compiler/quantize/ranges/gates.h"
#include "compiler/quantize/structure/boundaries.h"
#include "compiler/quantize/structure/detection_filters.h"
#include "frontends/onnx/dynamic_quantization.h"
#include "frontends/onnx/float64.h"
#include "frontends/onnx/import.h"
#include "program/program.h"
#include "runtime/arguments.h"
#include "runtime/cores.h"
#include "samples/preprocess.h"
#include "support/float_mode.h"

namespace intaglio {
namespace {

/// Reports unknown operators before any sample is read. If the input shapes are known, it tries an import,
/// whose error lists every other problem too.
void check_operators(const onnx::SourceModel& model, const CompileOptions& options) {
  try {
    onnx::check_operators(model);
  } catch (const Error& unknown_operators) {
    std::vector<TensorSpec> inputs;
    try {
      inputs = settle_inputs(model, options, nullptr);
    } catch (const Error&) {
      throw unknown_operators;
    }
    onnx::import_model(model, inputs);
    throw;
  }
}

Quantized keep_imported_scales(const Request& request, const ImportedModel& model, const Samples& samples,
                               std::vector<std::string>& notes) {
  check_unused_options(request.options, request.target, "the model is already quantized and keeps its scales",
                       "Leave it out, or compile the float model.", notes);
  if (samples.set != nullptr && !request.options.timing_only)
    notes.emplace_back("the model is already quantized, so it keeps its scales and the samples are not used");
  Graph graph = model.graph.clone();
  quantize::use_imported_scales(graph);
  passes::simplify(graph);  // Channel shuffles show only once the roundings between them are gone.
  return {ScaleSource::imported, std::move(graph)};
}

std::set<quantize::Edge> boundaries_for(const Request& request, const ImportedModel& model,
                                        const Graph& graph) {
  std::set<quantize::Edge> edges =
      quantize::find_boundaries(graph, request.target, model.placements, request.options.round_products);
  if (!request.target.rounds_between_ops()) edges.merge(quantize::find_filter_inputs(graph));
  return edges;
}

Calibrated calibrate_model(const Request& request, const ImportedModel& model, const Samples& samples,
                           const Controls& controls, CompileSummary& summary) {
  const CompileOptions& options = request.options;
  Calibrated calibrated{model.graph.clone()};
  Graph& graph = calibrated.graph;
  quantize::mark_boundaries(graph, boundaries_for(request, model, graph));
  if (request.target.divides_by_tables) quantize::split_divisions(graph, model.placements);
  if (request.target.rounds_between_ops()) {
    const std::set<size_t> layers = controls.gates_to_separate(graph);
    const std::vector<std::string> names = quantize::name_values(graph);
    for (const size_t id : layers) calibrated.separate_gates.push_back(names[id]);
    quantize::separate_gates(graph, layers);
  }
  calibrated.pins = controls.pins(graph, request, model, summary.notes);

  std::optional<quantize::Statistics> saved = controls.statistics(graph, model);
  if (saved && !controls.saved_preprocessing() && request.preprocessing_source != PreprocessingSource::none)
    check_saved_ranges(*saved, graph, options.preprocessing);
  if (samples.set != nullptr) {
    const SamplePass all = all_samples(*samples.set, options.threads, options.progress);
    if (!options.timing_only) calibrated.survey = survey_samples(all, samples.loop, request, model, summary);
    SampleSplit split = split_samples(all, calibrated.survey);
    if (calibrated.pins.lack_factors())
      std::erase_if(split.calibration.items, [](const PassItem& item) { return item.light.has_value(); });
    calibrated.statistics = saved ? std::move(*saved) : calibrate(graph, split);
  } else if (saved) {
    summary.notes.emplace_back(
        "there are statistics but no samples, so weights are rounded to nearest, no precision is searched "
        "for and no error is measured");
    calibrated.statistics = std::move(*saved);
  } else {
    fail(ErrorKind::invalid_argument,
         "there are no calibration samples, or the iterable is empty or used up. Give some with --calib (in "
         "Python, as `calibration`), or compile with --precision float.");
  }
  summary.calibration_samples = calibrated.statistics.samples;
  note_gaps(graph, calibrated.statistics, summary.notes);
  return calibrated;
}

Quantized calibrate_and_plan(const Request& request, const ImportedModel& model, const Samples& samples,
                             const Controls& controls, CompileSummary& summary) {
  Calibrated calibrated = calibrate_model(request, model, samples, controls, summary);
  Planned planned =
      plan_without_stale_ranges(request, model, samples, calibrated, controls.has_unsigned_plan(), summary);
  Graph graph = quantize::apply_plan(planned.graph, planned.plan);
  passes::merge_duplicates(graph);
  return {ScaleSource::calibrated, std::move(graph), std::move(calibrated), std::move(planned)};
}

void protect_inputs(const onnx::SourceModel& model, const CompileOptions& options, OutputFiles& files) {
  files.protect(model.path, "model");
  files.protect_all(model.side_files, "model's weights");
  if (options.plan) files.protect(*options.plan, "plan");
  if (options.statistics) files.protect(*options.statistics, "statistics");
  if (options.timing_only) files.set_for_timing();
}

}  // namespace

std::unique_ptr<SampleSource> no_samples(const onnx::SourceModel& /*model*/, CompileSummary& /*summary*/) {
  return nullptr;
}

Compilation compile_model(onnx::SourceModel model, const SampleSourceOpener& open, CompileOptions options,
                          FrontEndOptions front_end) {
  // Every check that needs no samples runs before they are read.
  static_cast<void>(isa());
  check_options(options);
  runtime::check_threads(options.threads);
  if (options.threads == 0) options.threads = runtime::default_thread_count();
  io_adapters::select_outputs(model, options.interface.output_nodes);
  if (model.metadata.contains(onnx::kOutputStructureProperty) && options.interface.output_nodes.empty())
    front_end.metadata[kOutputStructureKey] = model.metadata.at(onnx::kOutputStructureProperty);
  if (model.metadata.contains(onnx::kTimingOnlyProperty))
    front_end.metadata[kTimingOnlyKey] = model.metadata.at(onnx::kTimingOnlyProperty);
  front_end.metadata[kOnnxMetadataKey] = io_adapters::onnx_metadata_text(model);
  heads::choose_head(model, options);
  protect_inputs(model, options, front_end.files);
  check_operators(model, options);

  CompileSummary summary;
  const bool quantizes = options.precision != Precision::float32;
  if (!quantizes) {
    check_unused_options(options, front_end.target.described(), "--precision float rounds nothing",
                         "To keep most of a model in float, start with --set-precision '*=float' instead.",
                         summary.notes);
    options.statistics.reset();
  }
  const bool asks_for_target = quantizes && options.target_decibels;  // A plan may bring a target too.
  const Controls controls(model, options, front_end.target, std::move(front_end.int16_weights),
                          summary.notes);
  const PreprocessingSource preprocessing_source =
      settle_preprocessing(model, controls.saved_preprocessing(), options);
  check_preprocessing(options.preprocessing);
  std::unique_ptr<SampleSource> source = open(model, summary);
  if (source == nullptr && options.statistics && asks_for_target) {
    fail(ErrorKind::invalid_argument,
         "--target-db cannot be checked on statistics alone. Give samples with --calib, or leave it out.");
  }
  if (source == nullptr) controls.add_input_shapes(model, options);
  if (options.timing_only) adopt_timing_only(model, options);
  if (source != nullptr && !options.target) bound_varying_sides(model, *source, options, summary.notes);
  const std::vector<TensorSpec> inputs = settle_inputs(model, options, source.get());
  if (quantizes && (source != nullptr || options.statistics) && onnx::undo_dynamic_quantization(model.graph))
    summary.notes.emplace_back(
        "the model finds its scales in each run, so it is calibrated again, on its own weights");

  model.keeps_recurrences_whole = controls.keep_recurrences_whole();

  const IeeeMode mode;
  Request request{options, controls.target(), preprocessing_source};
  const std::optional float64_node = onnx::find_float64_cancellation(model.graph);
  ImportedModel imported =
      import_and_simplify(std::move(model), inputs, request, summary.notes, source.get());

  if (options.timing_only) source = generate_samples(inputs);
  if (source != nullptr) front_end.files.protect_all(source->files(), "sample");
  const bool has_scales = quantize::has_imported_scales(imported.graph);
  const bool finds_loop = quantizes && !front_end.quantizer && !options.timing_only && !has_scales;
  Samples samples = adopt_samples(std::move(source), request, imported, finds_loop, summary.notes);
  if (float64_node && !front_end.is_reference && !options.timing_only && !options.statistics)
    check_float64_digits(imported.graph, samples.set.get(), *float64_node, options.threads);

  Quantized quantized = !quantizes            ? Quantized{ScaleSource::none, imported.graph.clone()}
                        : front_end.quantizer ? front_end.quantizer(request, imported, samples, summary)
                        : has_scales ? keep_imported_scales(request, imported, samples, summary.notes)
                                     : calibrate_and_plan(request, imported, samples, controls, summary);

  // With a plan, the file has the target that the plan was made for, or none.
  if (const std::optional target = options.plan ? options.target_decibels : summary.target_decibels;
      target && quantized.has_plan())
    front_end.metadata[kTargetDecibelsKey] = text(*target);
  Built built =
      finish_model(request, imported, samples, quantized, std::move(front_end.metadata), summary.notes);
  if (imported.head && !summary.errors.empty() && samples.loop.feedback.empty()) {
    heads::name_parts(*imported.head, summary.details);
    if (quantized.source == ScaleSource::calibrated) {
      const SampleSurvey& survey = quantized.calibrated.survey;
      const SamplePass all = all_samples(*samples.set, options.threads, options.progress);
      quantized.agreement = measure_agreement(imported.graph, quantized.graph, *imported.head,
                                              split_samples(all, survey).judging, survey.images);
    }
  }

  request.options.progress = nullptr;
  const auto stages = std::make_shared<const Stages>(Stages{std::move(request), std::move(imported),
                                                            std::move(samples), std::move(quantized),
                                                            std::move(built), std::move(front_end.files)});
  return {stages->built.model, stages, std::move(summary)};
}

}  // namespace intaglio
