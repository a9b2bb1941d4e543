#include "compiler/compare.h"

#include "compiler/error_meter.h"
#include "data/input_names.h"
#include "interface/stored.h"

namespace intaglio {
namespace {

std::string specs_text(const std::vector<TensorSpec>& specs) {
  return join(specs, ", ", [](const TensorSpec& spec) {
    return text(quote(spec.name), " (", spec.dtype, " ", shape_text(spec), ")");
  });
}

bool are_twins(const std::vector<TensorSpec>& floats, const std::vector<TensorSpec>& specs) {
  return std::ranges::equal(floats, specs, [](const TensorSpec& twin, const TensorSpec& spec) {
    return twin ==
           TensorSpec{spec.name, spec.step != 0 ? twin.dtype : spec.dtype, spec.shape, spec.bounded_axes};
  });
}

}  // namespace

Model float_twin(const Model& model, const std::filesystem::path& onnx_file) {
  const interface::Adapter adapter = interface::adapter_of(model);
  if (const std::vector names = names_of(onnx::read_model(onnx_file).graph.inputs);
      names != names_of(adapter.inputs)) {
    fail(ErrorKind::invalid_argument, "the .itg file takes ", specs_text(adapter.inputs), ", but in ",
         quote(onnx_file), " ", models_inputs(names),
         ". Give --against the model that it was compiled from.");
  }
  CompileOptions options{.precision = Precision::float32, .interface = adapter.in_float()};
  for (const TensorSpec& input : adapter.inputs)
    options.input_shapes[input.name] = {input.shape, input.bounded_axes};
  Model twin = with_context("cannot run the --against model on the .itg file's inputs",
                            [&] { return compile(onnx_file, {}, options).model(); });
  if (!are_twins(twin.inputs(), model.inputs()) || !are_twins(twin.outputs(), model.outputs())) {
    fail(ErrorKind::invalid_argument, quote(onnx_file), " maps ", specs_text(twin.inputs()), " to ",
         specs_text(twin.outputs()), ", but the .itg file maps ", specs_text(model.inputs()), " to ",
         specs_text(model.outputs()), ". Give the model that it was compiled from.");
  }
  return twin;
}

std::vector<OutputError> compare_models(const Model& reference, const Model& candidate,
                                        const interface::Feed& feed, const SamplePass& pass) {
  Session reference_session(reference, pass.threads);
  Session candidate_session(candidate, pass.threads);
  std::map<std::string, ErrorMeter> meters;
  pass.for_each("measuring the error", [&](size_t index) {
    const TensorMap wanted = reference_session.run(feed.read(index, reference));
    for (const auto& [name, found] :
         interface::decode_outputs(candidate, candidate_session.run(feed.read(index))))
      meters[name].add(wanted.at(name), found);
  });
  std::vector<OutputError> errors;
  for (const TensorSpec& output : candidate.outputs())
    errors.push_back(meters[output.name].result(output.name));
  return errors;
}

}  // namespace intaglio
