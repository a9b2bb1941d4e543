// The pipeline, from an ONNX model to a loaded .itg file.
#include "compiler/compile.h"

#include "base/file.h"
#include "base/float_mode.h"
#include "compiler/calibrate.h"
#include "compiler/controls.h"
#include "compiler/finish.h"
#include "compiler/inputs.h"
#include "compiler/option_text.h"
#include "compiler/plan_graph.h"
#include "compiler/sample_warnings.h"
#include "compiler/timing_only.h"
#include "data/preprocess.h"
#include "interface/stored.h"
#include "ir/evaluate.h"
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
  std::optional<quantize::Statistics> saved = controls.statistics(record, summary.notes);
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
  if (!options.timing_only) check_samples(all, record, summary);
  if (saved) return std::move(*saved);
  quantize::Statistics statistics = calibrate(record.float_graph, split_samples(all).calibration);
  record.statistics_file = control::encode_statistics(record.float_graph, statistics, options.preprocessing);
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
  record.planned =
      plan_graph(record, std::move(statistics), options, record.adapter.preprocessing(), summary);
  Graph graph = quantize::apply_plan(record.planned.graph, record.planned.plan);
  passes::merge_duplicates(graph);
  return graph;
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
  check_preprocessing(options.preprocessing);
  runtime::check_threads(options.threads);
  if (options.threads == 0) options.threads = runtime::default_thread_count();
  interface::select_outputs(model, options.interface.output_nodes);
  if (!model.output_structure.empty() && options.interface.output_nodes.empty())
    front_end.metadata[interface::kOutputStructureKey] = model.output_structure;
  check_operators(model, options);

  CompileSummary summary;
  const bool quantizes = options.precision != Precision::float32;
  if (!quantizes) {
    check_unused_options(options, "--precision float rounds nothing",
                         "To keep most of a model in float, start with --set-precision '*=float' instead.",
                         summary.notes);
    options.statistics.reset();
  }
  const Controls controls(model, options, std::move(front_end.int16_weights), summary.notes);
  std::unique_ptr<SampleSource> source = open(model, summary);
  if (source == nullptr) controls.add_input_shapes(model, options);
  if (options.timing_only) adopt_timing_only(model, options);
  const std::vector<TensorSpec> inputs = settle_inputs(model, options, source.get());

  const IeeeMode mode;
  auto record = std::make_shared<CompileRecord>(options);
  record->options.progress = nullptr;
  import_into(*record, std::move(model), inputs, summary.notes);
  passes::simplify(record->float_graph);
  if (options.timing_only) source = generate_samples(inputs);
  if (source != nullptr)
    record->samples = std::make_shared<SampleSet>(std::move(source), inputs, options.preprocessing,
                                                  record->adapter.preprocessing());

  if (!quantizes) {
    record->unadapted = record->float_graph.clone();
  } else if (front_end.quantizer) {
    record->unadapted = front_end.quantizer(*record, summary);
  } else if (quantize::has_imported_scales(record->float_graph)) {
    record->unadapted = keep_imported_scales(*record, summary.notes);
  } else {
    record->unadapted = quantize_graph(*record, controls, options, summary);
  }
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

void Compilation::save(const std::filesystem::path& path) const {
  write_file_atomically(path, model_.bytes());
}

void Compilation::save_plan(const std::filesystem::path& path) const {
  if (record_->statistics_file.empty()) fail_without_scales();
  write_file_atomically(path, std::as_bytes(std::span(record_->planned.text)));
}

void Compilation::save_statistics(const std::filesystem::path& path) const {
  if (record_->statistics_file.empty()) fail_without_scales();
  write_file_atomically(path, record_->statistics_file);
}

TensorMap Compilation::run_reference(const TensorMap& inputs) const {
  runtime::check_inputs(model_.inputs(), inputs);
  return evaluate(record_->graph, inputs);
}

}  // namespace intaglio
