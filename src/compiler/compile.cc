// The pipeline, from an ONNX model to a loaded .itg file.
#include "base/file.h"
#include "base/float_mode.h"
#include "compiler/build.h"
#include "compiler/controls.h"
#include "compiler/inputs.h"
#include "compiler/option_text.h"
#include "compiler/quantize_graph.h"
#include "data/preprocess.h"
#include "ir/evaluate.h"
#include "onnx/import.h"
#include "passes/passes.h"
#include "quantize/imported.h"
#include "runtime/arguments.h"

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

Compilation compile_model(onnx::SourceModel model, const Calibration& calibration, CompileOptions options) {
  // What can fail without the samples does so before they are read.
  static_cast<void>(isa());
  check_options(options);
  check_preprocessing(options.preprocessing);
  runtime::check_threads(options.threads);
  check_operators(model, options);

  CompileSummary summary;
  const bool quantizes = options.precision != Precision::float32;
  if (!quantizes) {
    check_unused_options(options, "--precision float rounds nothing",
                         "To keep most of a model in float, start with --set-precision '*=float' instead.",
                         summary.notes);
    options.statistics.reset();
  }
  const Controls controls(model, options, summary.notes);
  std::unique_ptr<SampleSource> source = open_samples(calibration, model, summary.notes);
  if (source == nullptr) controls.add_input_shapes(model, options);
  const std::vector<TensorSpec> inputs = settle_inputs(model, options, source.get());

  if (std::ranges::count(inputs, DType::f64, &TensorSpec::dtype) > 0) {
    summary.notes.emplace_back("the model takes float64, but is computed in float32, with about 7 digits");
  }

  const IeeeMode mode;
  auto record =
      std::make_shared<CompileRecord>(onnx::import_model(std::exchange(model, {}), inputs), options);
  record->options.progress = nullptr;
  Graph& graph = record->graph;
  record->input_uses = find_input_uses(graph);
  passes::simplify(graph);
  if (quantizes && quantize::has_imported_scales(graph)) {
    check_unused_options(options, "the model is already quantized and keeps its scales",
                         "Leave it out, or compile the float model.", summary.notes);
    if (source != nullptr)
      summary.notes.emplace_back(
          "the model is already quantized, so it keeps its scales and the samples are not used");
    quantize::use_imported_scales(graph);
    passes::simplify(graph);  // shuffles show only once the roundings between them are gone
  } else if (quantizes) {
    quantize::Pins pins = controls.pins(*record, summary.notes);
    std::optional<quantize::Statistics> statistics = controls.statistics(*record, summary.notes);
    if (source == nullptr && !statistics) {
      fail(
          ErrorKind::invalid_argument, "there are no calibration samples",
          std::holds_alternative<SampleStream>(calibration) ? ": the iterable is empty or used up" : "",
          ". Give some with --calib (in Python, as the second argument), or compile with --precision float.");
    }
    std::optional<SampleSet> samples;
    if (source != nullptr) samples.emplace(std::move(source), inputs, options.preprocessing);
    quantize_graph(*record, samples ? &*samples : nullptr, std::move(statistics), std::move(pins), options,
                   summary);
  }
  Model compiled = build_model(graph, options.preprocessing);
  return {std::move(compiled), std::move(record), std::move(summary)};
}

}  // namespace

Compilation compile(const std::filesystem::path& onnx_file, const Calibration& calibration,
                    const CompileOptions& options) {
  return compile_model(onnx::read_model(onnx_file), calibration, options);
}

Compilation compile_bytes(std::span<const std::byte> onnx, const Calibration& calibration,
                          const CompileOptions& options) {
  return compile_model(onnx::parse_model(onnx, std::nullopt), calibration, options);
}

void Compilation::save(const std::filesystem::path& path) const {
  write_file_atomically(path, model_.bytes());
}

void Compilation::save_plan(const std::filesystem::path& path) const {
  if (record_->plan_text.empty()) fail_without_scales();
  write_file_atomically(path, std::as_bytes(std::span(record_->plan_text)));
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
