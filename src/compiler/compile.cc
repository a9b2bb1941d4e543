// The pipeline, from an ONNX model to a loaded .itg file.
#include "base/file.h"
#include "base/float_mode.h"
#include "compiler/build.h"
#include "compiler/calibrate.h"
#include "compiler/compare.h"
#include "compiler/inputs.h"
#include "data/preprocess.h"
#include "ir/evaluate.h"
#include "onnx/import.h"
#include "ops/selection.h"
#include "passes/passes.h"
#include "quantize/apply.h"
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

Graph quantize_graph(const Graph& graph, const SampleSet& samples, const CompileOptions& options,
                     CompileSummary& summary) {
  SamplePass calibration = all_samples(samples, options.threads, options.progress);
  calibration.for_each("checking the samples", [&](size_t index) { samples.check(index); });

  constexpr size_t kFewestToHoldOut = 10;
  SamplePass judging = calibration;
  if (samples.size() >= kFewestToHoldOut) {
    const auto is_held_out = [](size_t index) { return index % 5 == 4; };
    summary.held_out_samples = std::erase_if(calibration.indices, is_held_out);
    std::erase_if(judging.indices, std::not_fn(is_held_out));
  }
  summary.calibration_samples = calibration.indices.size();

  auto [structure, statistics] = calibrate(graph, calibration, summary.notes);
  const DType codes = options.precision == Precision::int16 ? DType::i16 : DType::u8;
  Graph quantized =
      quantize::apply_plan(graph, quantize::plan_scales(graph, std::move(structure), statistics, codes));
  passes::merge_duplicates(quantized);

  summary.errors = compare_models(build_model(graph), build_model(quantized), judging);
  const auto selects = [](const Node* node) {
    return node->is(ops::kTopIndices) || node->is(ops::kTruePositions) || node->is(ops::kSuppress);
  };
  if (std::ranges::any_of(graph.nodes(), selects)) {
    summary.notes.emplace_back(
        "the model selects or sorts rows, and the errors compare them by position: rows that only swap "
        "places count as error");
  }
  return quantized;
}

Compilation compile_model(onnx::SourceModel model, const Calibration& calibration,
                          const CompileOptions& options) {
  // What can fail without the samples does so before they are read.
  static_cast<void>(isa());
  check_preprocessing(options.preprocessing);
  runtime::check_threads(options.threads);
  check_operators(model, options);

  CompileSummary summary;
  std::unique_ptr<SampleSource> source = open_samples(calibration, model, summary.notes);
  const std::vector<TensorSpec> inputs = settle_inputs(model, options, source.get());

  if (std::ranges::count(inputs, DType::f64, &TensorSpec::dtype) > 0) {
    summary.notes.emplace_back("the model takes float64, but is computed in float32, with about 7 digits");
  }

  const IeeeMode mode;
  Graph graph = onnx::import_model(std::exchange(model, {}), inputs);
  passes::simplify(graph);
  const bool quantizes = options.precision != Precision::float32;
  if (quantizes && quantize::has_imported_scales(graph)) {
    if (source != nullptr)
      summary.notes.emplace_back(
          "the model is already quantized, so it keeps its scales and the samples are not used");
    quantize::use_imported_scales(graph);
    passes::simplify(graph);  // shuffles show only once the roundings between them are gone
  } else if (quantizes) {
    if (source == nullptr) {
      fail(
          ErrorKind::invalid_argument, "there are no calibration samples",
          std::holds_alternative<SampleStream>(calibration) ? ": the iterable is empty or used up" : "",
          ". Give some with --calib (in Python, as the second argument), or compile with --precision float.");
    }
    note_unused_preprocessing(*source, options.preprocessing, summary.notes);
    graph =
        quantize_graph(graph, SampleSet(std::move(source), inputs, options.preprocessing), options, summary);
  }
  Model compiled = build_model(graph, options.preprocessing);
  return {std::move(compiled), std::make_shared<const Graph>(std::move(graph)), std::move(summary)};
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

TensorMap Compilation::run_reference(const TensorMap& inputs) const {
  runtime::check_inputs(model_.inputs(), inputs);
  return evaluate(*graph_, inputs);
}

}  // namespace intaglio
