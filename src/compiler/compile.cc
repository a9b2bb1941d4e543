// The pipeline, from an ONNX model to a loaded .itg file.
#include "base/file.h"
#include "base/float_mode.h"
#include "compiler/build.h"
#include "compiler/calibrate.h"
#include "compiler/compare.h"
#include "data/input_names.h"
#include "data/input_shapes.h"
#include "data/preprocess.h"
#include "data/sample_files.h"
#include "data/sample_spool.h"
#include "ir/evaluate.h"
#include "onnx/import.h"
#include "passes/passes.h"
#include "quantize/apply.h"

namespace intaglio {
namespace {

std::vector<DeclaredInput> declared_inputs(const onnx::SourceModel& model) {
  std::vector<DeclaredInput> inputs;
  for (const auto& [name, dtype, shape] : model.graph.inputs) {
    if (!dtype) {
      fail(ErrorKind::unsupported, "input ", quote(name),
           " is not a tensor of floats, integers or booleans. Export the model with such inputs.");
    }
    inputs.push_back({name, *dtype, shape});
  }
  return inputs;
}

/// Null if there are none.
std::unique_ptr<SampleSource> open_samples(const Calibration& calibration,
                                           std::span<const DeclaredInput> inputs,
                                           std::vector<std::string>& notes) {
  if (const auto* folder = std::get_if<std::filesystem::path>(&calibration))
    return open_sample_folder(*folder, names_of(inputs), notes);
  std::unique_ptr<SampleSpool> spool;
  if (const auto* stream = std::get_if<SampleStream>(&calibration)) {
    while (const std::optional sample = (*stream)()) {
      if (spool == nullptr) spool = std::make_unique<SampleSpool>();
      spool->add(*sample);
    }
  }
  return spool;
}

void note_unused_preprocessing(const SampleSource& source, const Preprocessing& preprocessing,
                               std::vector<std::string>& notes) {
  const auto is_array = [](const auto& entry) {
    return std::holds_alternative<Tensor>(entry.second.content);
  };
  if (preprocessing != Preprocessing{} && std::ranges::all_of(source.read(0), is_array)) {
    notes.emplace_back(
        "the samples are arrays, and go into the model as they are: mean, std, color and resize apply only "
        "to photographs");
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

  quantize::Structure structure = quantize::plan_structure(graph);
  const quantize::Statistics statistics = calibrate(graph, structure, calibration);
  note_oddities(graph, statistics, summary.notes);
  const DType codes = options.precision == Precision::int16 ? DType::i16 : DType::u8;
  Graph quantized =
      quantize::apply_plan(graph, quantize::plan_scales(graph, std::move(structure), statistics, codes));
  passes::merge_duplicates(quantized);

  summary.errors = compare_models(build_model(graph), build_model(quantized), judging);
  return quantized;
}

Compilation compile_model(onnx::SourceModel model, const Calibration& calibration,
                          const CompileOptions& options) {
  // What can fail without the samples does so before they are read.
  static_cast<void>(isa());
  check_preprocessing(options.preprocessing);
  onnx::check_operators(model);
  const std::vector<DeclaredInput> declared = declared_inputs(model);

  CompileSummary summary;
  std::unique_ptr<SampleSource> source = open_samples(calibration, declared, summary.notes);
  const bool quantizes = options.precision != Precision::float32;
  if (quantizes && source == nullptr) {
    fail(ErrorKind::invalid_argument,
         "there are no calibration samples. Give some with --calib (in Python, as the second "
         "argument), or compile with --precision float.");
  }
  const std::vector<TensorSpec> inputs = settle_input_shapes(declared, options.input_shapes, source.get());

  const IeeeMode mode;
  Graph graph = onnx::import_model(std::exchange(model, {}), inputs);
  passes::simplify(graph);
  if (quantizes) {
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

TensorMap Compilation::run_reference(const TensorMap& inputs) const { return evaluate(*graph_, inputs); }

}  // namespace intaglio
