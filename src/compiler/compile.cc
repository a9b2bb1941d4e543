// The pipeline, from an ONNX model to a loaded .itg file.
#include "compiler/compile.h"

#include "base/float_mode.h"
#include "compiler/build.h"
#include "compiler/calibrate.h"
#include "compiler/controls.h"
#include "compiler/finish.h"
#include "compiler/float64_digits.h"
#include "compiler/inputs.h"
#include "compiler/option_text.h"
#include "compiler/plan_graph.h"
#include "compiler/sample_survey.h"
#include "compiler/sample_warnings.h"
#include "compiler/stale_plan.h"
#include "compiler/timing_only.h"
#include "control/weights_digest.h"
#include "data/preprocess.h"
#include "format/program.h"
#include "interface/stored.h"
#include "ir/evaluate.h"
#include "onnx/float64.h"
#include "onnx/import.h"
#include "passes/passes.h"
#include "quantize/apply.h"
#include "quantize/boundaries.h"
#include "quantize/filters.h"
#include "quantize/imported.h"
#include "runtime/arguments.h"
#include "runtime/workers.h"

namespace intaglio {
namespace {

/// Reports unknown operators before any sample is read: with every other problem, if the shapes allow an
/// import.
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

Graph keep_imported_scales(CompileRecord& record, std::vector<std::string>& notes) {
  check_unused_options(record.options, "the model is already quantized and keeps its scales",
                       "Leave it out, or compile the float model.", notes);
  if (record.samples != nullptr && !record.options.timing_only)
    notes.emplace_back("the model is already quantized, so it keeps its scales and the samples are not used");
  record.has_imported_scales = true;
  Graph graph = record.float_graph.clone();
  quantize::use_imported_scales(graph);
  passes::simplify(graph);  // shuffles show only once the roundings between them are gone
  return graph;
}

quantize::Statistics gather_statistics(CompileRecord& record, const Controls& controls,
                                       const CompileOptions& options, CompileSummary& summary) {
  std::optional<quantize::Statistics> saved = controls.statistics(record);
  if (saved && !controls.saved_preprocessing() && record.preprocessing_source != PreprocessingSource::none)
    check_saved_ranges(*saved, record);
  if (record.samples == nullptr) {
    if (!saved) {
      fail(ErrorKind::invalid_argument,
           "there are no calibration samples, or the iterable is empty or used up. "
           "Give some with --calib (in Python, as `calibration`), or compile with --precision float.");
    }
    summary.notes.emplace_back(
        "there are statistics but no samples, so weights are rounded to nearest, no precision is searched "
        "for and no error is measured");
    return std::move(*saved);
  }
  const SamplePass all = all_samples(*record.samples, options.threads, options.progress);
  if (!options.timing_only) record.survey = survey_samples(all, record, summary);
  if (saved) return std::move(*saved);
  const SampleSplit split = split_samples(all, record.survey);
  quantize::Statistics statistics = calibrate(record.float_graph, split.calibration);
  statistics.samples = split.calibration_samples;
  statistics.scenes = split.calibration_scenes;
  const bool knows_pixels = record.preprocessing_source != PreprocessingSource::none ||
                            std::ranges::count(record.adapter.inputs, DType::u8, &TensorSpec::dtype) > 0;
  record.statistics_file = control::encode_statistics(
      record.float_graph, statistics, knows_pixels ? std::optional(options.preprocessing) : std::nullopt);
  return statistics;
}

Graph quantize_graph(CompileRecord& record, const Controls& controls, const CompileOptions& options,
                     CompileSummary& summary) {
  quantize::mark_boundaries(record.float_graph, record.chip
                                                    ? record.chip->boundaries(record.float_graph)
                                                    : quantize::find_filter_inputs(record.float_graph));
  record.pins = controls.pins(record, summary.notes);
  quantize::Statistics statistics = gather_statistics(record, controls, options, summary);
  summary.calibration_samples = statistics.samples;
  note_gaps(record.float_graph, statistics, summary.notes);
  CompileSummary before_planning = summary;
  const bool plan_may_be_stale = controls.has_unsigned_plan() || has_other_input_ranges(record, statistics);
  record.planned =
      plan_graph(record, std::move(statistics), options, record.adapter.preprocessing(), summary);
  if (plan_may_be_stale) replace_stale_plan(record, options, std::move(before_planning), summary);
  Graph graph = quantize::apply_plan(record.planned.graph, record.planned.plan);
  passes::merge_duplicates(graph);
  return graph;
}

/// If the model carries a state, each sample gets the one that the float model has there.
void adopt_samples(std::unique_ptr<SampleSource> source, const CompileOptions& options, bool calibrates,
                   CompileRecord& record, std::vector<std::string>& notes) {
  record.files.protect_all(source->files(), "sample");
  auto samples = std::make_shared<SampleSet>(std::move(source), record.adapter.inputs, options.preprocessing,
                                             record.adapter.preprocessing(),
                                             record.preprocessing_source != PreprocessingSource::none);
  record.samples = samples;
  if (!calibrates) return;
  const SamplePass all = all_samples(*samples, options.threads, options.progress);
  record.loop = find_loop(record.float_graph, all, options.feedback);
  if (record.loop.feedback.empty()) return;
  put_states_into(*samples, build_model(record.float_graph), all, record.loop);
  if (!options.feedback.empty()) return;
  for (const auto& [output, input] : record.loop.feedback) {
    notes.push_back(text("output ", quote(output), " seems to feed input ", quote(input),
                         ", so the file is judged in that loop as well as on the samples as they are. If "
                         "another output feeds it, give --feedback"));
  }
}

void protect_inputs(const onnx::SourceModel& model, const CompileOptions& options, OutputFiles& files) {
  files.protect(model.path, "model");
  files.protect_all(model.side_files, "model's weights");
  if (options.plan) files.protect(*options.plan, "plan");
  if (options.statistics) files.protect(*options.statistics, "statistics");
  if (options.timing_only) files.set_for_timing();
}

void save_as(const CompileRecord& record, const std::filesystem::path& path, OutputFiles::Content content) {
  std::vector<std::string> unheard_notes;
  record.files.write_named(path, content, unheard_notes);
}

SampleSourceOpener opener_for(const Calibration& calibration) {
  return [&](const onnx::SourceModel& model, CompileSummary& summary) {
    return open_samples(calibration, model, summary.notes);
  };
}

}  // namespace

void import_into(CompileRecord& record, onnx::SourceModel model, const std::vector<TensorSpec>& inputs,
                 std::vector<std::string>& notes) {
  if (std::ranges::count(inputs, DType::f64, &TensorSpec::dtype) > 0)
    notes.emplace_back("the model takes float64, but is computed in float32, with about 7 digits");
  const CompileOptions& options = record.options;
  onnx::ModelFacts facts;
  record.float_graph = onnx::import_model(model, inputs, &facts);
  record.adapter =
      interface::make_adapter(options.interface, options.preprocessing, model, facts, inputs, notes);
  if (options.target)
    record.chip.emplace(targets::march_named(options.target->march),
                        targets::place_nodes(model, facts, *options.target));
  record.input_uses = find_input_uses(record.float_graph);
  record.model_path = model.path;
  record.weights_digest = control::weights_digest(model);
  for (const auto* values : {&model.graph.inputs, &model.graph.outputs}) {
    for (const onnx::SourceValue& value : *values) record.annotations[value.name] = value.annotation;
  }
  model = {};
}

Compilation compile_model(onnx::SourceModel model, const SampleSourceOpener& open, CompileOptions options,
                          FrontEndOptions front_end) {
  // What can fail without the samples does so before they are read.
  static_cast<void>(isa());
  check_options(options);
  runtime::check_threads(options.threads);
  if (options.threads == 0) options.threads = runtime::default_thread_count();
  interface::select_outputs(model, options.interface.output_nodes);
  if (model.metadata.contains(onnx::kOutputStructureProperty) && options.interface.output_nodes.empty())
    front_end.metadata[interface::kOutputStructureKey] = model.metadata.at(onnx::kOutputStructureProperty);
  if (model.metadata.contains(onnx::kTimingOnlyProperty))
    front_end.metadata[kTimingOnlyKey] = model.metadata.at(onnx::kTimingOnlyProperty);
  protect_inputs(model, options, front_end.files);
  check_operators(model, options);

  CompileSummary summary;
  const bool quantizes = options.precision != Precision::float32;
  if (!quantizes) {
    check_unused_options(options, "--precision float rounds nothing",
                         "To keep most of a model in float, start with --set-precision '*=float' instead.",
                         summary.notes);
    options.statistics.reset();
  }
  const bool asks_for_target = quantizes && options.target_decibels;  // A plan may bring a target too.
  const Controls controls(model, options, std::move(front_end.int16_weights), summary.notes);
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
  const std::vector<TensorSpec> inputs = settle_inputs(model, options, source.get());

  const IeeeMode mode;
  auto record = std::make_shared<CompileRecord>(options);
  record->options.progress = nullptr;
  record->files = std::move(front_end.files);
  record->preprocessing_source = preprocessing_source;
  const std::optional float64_node = onnx::find_float64_cancellation(model.graph);
  import_into(*record, std::move(model), inputs, summary.notes);
  passes::simplify(record->float_graph);
  if (options.timing_only) source = generate_samples(inputs);
  check_feedback(record->float_graph, options.feedback);
  const bool calibrates = quantizes && !front_end.quantizer && !options.timing_only &&
                          !quantize::has_imported_scales(record->float_graph);
  if (source != nullptr) adopt_samples(std::move(source), options, calibrates, *record, summary.notes);
  if (float64_node && !front_end.is_reference && !options.timing_only && !options.statistics)
    check_float64_digits(record->float_graph, record->samples.get(), *float64_node, options.threads);

  if (!quantizes) {
    record->unadapted = record->float_graph.clone();
  } else if (front_end.quantizer) {
    record->unadapted = front_end.quantizer(*record, summary);
  } else if (quantize::has_imported_scales(record->float_graph)) {
    record->unadapted = keep_imported_scales(*record, summary.notes);
  } else {
    record->unadapted = quantize_graph(*record, controls, options, summary);
  }
  // With a plan, the file has the target that the plan was made for, or none.
  if (const std::optional target = options.plan ? options.target_decibels : summary.target_decibels;
      target && record->is_calibrated())
    front_end.metadata[interface::kTargetKey] = text(*target);
  Model compiled = finish_model(*record, std::move(front_end.metadata), summary.notes);
  return {std::move(compiled), std::move(record), std::move(summary)};
}

Compilation compile(const std::filesystem::path& onnx_file, const Calibration& calibration,
                    const CompileOptions& options) {
  return compile_model(onnx::read_model(onnx_file), opener_for(calibration), options);
}

Compilation compile_bytes(std::span<const std::byte> onnx, const Calibration& calibration,
                          const CompileOptions& options) {
  return compile_model(onnx::parse_model(onnx, std::nullopt), opener_for(calibration), options);
}

void Compilation::save(const std::filesystem::path& path) const { save_as(*record_, path, model_.bytes()); }

void Compilation::save_plan(const std::filesystem::path& path) const {
  if (record_->statistics_file.empty()) fail_without_scales();
  save_as(*record_, path, record_->planned.text);
}

void Compilation::save_statistics(const std::filesystem::path& path) const {
  if (record_->statistics_file.empty()) fail_without_scales();
  save_as(*record_, path, record_->statistics_file);
}

TensorMap Compilation::run_reference(const TensorMap& inputs) const {
  runtime::check_inputs(model_.inputs(), inputs);
  return evaluate(record_->graph, inputs);
}

}  // namespace intaglio
