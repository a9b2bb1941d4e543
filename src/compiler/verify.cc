#include "compiler/verify.h"

#include "compiler/compile.h"
#include "compiler/evaluate/file_probe.h"
#include "compiler/heads/decoding.h"
#include "compiler/io_adapters/adapt.h"
#include "compiler/io_adapters/stored.h"
#include "program/fixed_inputs.h"
#include "runtime/executable.h"
#include "samples/input_names.h"
#include "support/convert.h"
#include "support/float_mode.h"

namespace intaglio {
namespace {

std::string specs_text(const std::vector<TensorSpec>& specs) {
  return join(specs, ", ", [](const TensorSpec& spec) {
    return text(quote(spec.name), " (", spec.dtype, " ", shape_text(spec), ")");
  });
}

bool are_twins(const std::vector<TensorSpec>& floats, const std::vector<TensorSpec>& specs) {
  return std::ranges::equal(floats, specs, [](const TensorSpec& twin, const TensorSpec& spec) {
    return twin == TensorSpec{.name = spec.name,
                              .dtype = spec.step != 0 ? twin.dtype : spec.dtype,
                              .shape = spec.shape,
                              .bounded_axes = spec.bounded_axes,
                              .multiples = twin.multiples};
  });
}

}  // namespace

Compilation float_twin(const Model& model, const std::filesystem::path& onnx_file) {
  const io_adapters::Adapter adapter = io_adapters::adapter_of(model);
  if (const std::vector names = names_of(onnx::read_model(onnx_file).graph.inputs);
      names != names_of(adapter.inputs)) {
    fail(ErrorKind::invalid_argument, "the .itg file takes ", specs_text(adapter.inputs), ", but in ",
         quote(onnx_file), " ", models_inputs(names),
         ". Give --against the model that it was compiled from.");
  }
  CompileOptions options{.precision = Precision::float32, .interface = adapter.in_float()};
  for (const TensorSpec& input : adapter.inputs)
    options.input_shapes[input.name] = {input.shape, input.bounded_axes};
  if (const std::optional head = heads::head_of(model); head && head->decoded_above)
    options.head = {head->word(), head->class_names, true, head->decoded_above};
  for (const auto& [name, value] : fixed_inputs_of(model.executable().container()))
    options.fixed_inputs[name] = to_vector<double>(value);
  Compilation compilation = with_context("cannot run the --against model on the .itg file's inputs", [&] {
    return compile_model(onnx::read_model(onnx_file), no_samples, options, {.is_reference = true});
  });
  const Model& twin = compilation.model();
  if (!are_twins(twin.inputs(), model.inputs()) || !are_twins(twin.outputs(), model.outputs())) {
    fail(ErrorKind::invalid_argument, quote(onnx_file), " maps ", specs_text(twin.inputs()), " to ",
         specs_text(twin.outputs()), ", but the .itg file maps ", specs_text(model.inputs()), " to ",
         specs_text(model.outputs()), ". Give the model that it was compiled from.");
  }
  return compilation;
}

Graph graph_to_judge_by(const Compilation& reference) {
  Graph graph =
      io_adapters::adapt(reference.stages().quantized.graph, reference.stages().model.adapter).graph;
  heads::add_decoding(graph, reference.stages().model.head, reference.stages().model.adapter.inputs);
  graph.prune();
  return graph;
}

Verification judge_file(const Graph& graph, const Model& model, const SamplePass& pass,
                        const std::function<TensorMap(const PassItem&)>& inputs_for,
                        const std::map<std::string, std::string>& feedback) {
  const IeeeMode mode;
  const Judge judge(graph, pass, feedback);
  return {judge.measure(probe_of_file(model, graph, judge.criteria()), "measuring the error", inputs_for),
          !judge.criteria().selections.empty(), !feedback.empty()};
}

Verification verify_file(const Compilation& twin, const Model& model, io_adapters::Feed& feed, int threads,
                         const ProgressCallback& progress) {
  constexpr size_t kWorstSamples = 3;
  const Graph graph = graph_to_judge_by(twin);
  SamplePass pass = all_samples(feed.samples(), threads, progress);
  pass.for_each("checking the samples", [&](const PassItem& item) { feed.samples().check(item.sample); });
  pass.read = [&](const PassItem& item) { return feed.read(item.sample, twin.model()); };
  Loop loop;
  if (const std::map stored = io_adapters::feedback_of(model); !stored.empty()) {
    check_feedback(graph, stored);
    loop = find_loop(graph, pass, stored);
    // Samples whose states the model did not give are judged as they are.
    if (!loop.has_blank_samples && find_loop(graph, pass, {}).feedback.empty()) loop = {};
  }
  if (!loop.feedback.empty()) {
    put_states_into(feed.samples(), twin.model(), pass, loop);
    for (PassItem& item : pass.items) item.continues = loop.continues[item.sample];
  }

  Verification verification = judge_file(
      graph, model, pass, [&](const PassItem& item) { return feed.read(item.sample); }, loop.feedback);
  if (const std::optional head = heads::head_of(model)) {
    heads::name_parts(*head, verification.verdict.details);
    // The classes' figure has the scores that the decoding ranks. Their quiet parts are only background.
    std::erase_if(verification.verdict.details, [&](const OutputError& detail) {
      return head->decoded_above && detail.name.starts_with(text(heads::kDecodingSource, ':'));
    });
  }
  ClippingFinder finder(model, graph, threads);
  const std::span samples = verification.verdict.samples;
  for (const SampleError& worst : samples.first(std::min(samples.size(), kWorstSamples)))
    verification.clipped.push_back(finder.find(feed.read(worst.sample)));
  return verification;
}

}  // namespace intaglio
