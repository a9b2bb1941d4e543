#include <fmt/core.h>

#include <cmath>

#include "base/fail.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "compiler/compare.h"
#include "data/input_names.h"
#include "data/sample_files.h"
#include "onnx/source_model.h"
#include "report/results.h"

namespace intaglio::cli {
namespace {

std::string specs_text(const std::vector<TensorSpec>& specs) {
  return join(specs, ", ", [](const TensorSpec& spec) {
    return text(quote(spec.name), " (", spec.dtype, " ", shape_text(spec), ")");
  });
}

Model float_twin(const Model& model, const std::filesystem::path& onnx_file) {
  if (const std::vector names = names_of(onnx::read_model(onnx_file).graph.inputs);
      names != names_of(model.inputs())) {
    fail(ErrorKind::invalid_argument, "the .itg file takes ", specs_text(model.inputs()), ", but in ",
         quote(onnx_file), " ", models_inputs(names),
         ". Give --against the model that it was compiled from.");
  }
  CompileOptions options{.precision = Precision::float32};
  for (const TensorSpec& input : model.inputs())
    options.input_shapes[input.name] = {input.shape, input.bounded_axes};
  Model twin = with_context("cannot run the --against model on the .itg file's inputs",
                            [&] { return compile(onnx_file, {}, options).model(); });
  if (twin.inputs() != model.inputs() || twin.outputs() != model.outputs()) {
    fail(ErrorKind::invalid_argument, quote(onnx_file), " maps ", specs_text(twin.inputs()), " to ",
         specs_text(twin.outputs()), ", but the .itg file maps ", specs_text(model.inputs()), " to ",
         specs_text(model.outputs()), ". Give the model that it was compiled from.");
  }
  return twin;
}

}  // namespace

void verify_command(const VerifyArguments& arguments) {
  if (std::isnan(arguments.min_decibels) || std::isnan(arguments.min_cosine))
    fail(ErrorKind::invalid_argument, "--min-db and --min-cosine take numbers, not nan.");
  const Model model = Model::load(arguments.model);
  const Model twin = float_twin(model, arguments.against);
  std::vector<std::string> notes;
  const SampleSet samples(open_sample_folder(arguments.data, names_of(model.inputs()), notes), model.inputs(),
                          model.preprocessing());
  print_notes(notes);

  ProgressLine progress;
  const SamplePass pass = all_samples(samples, arguments.threads, progress.callback());
  pass.for_each("checking the samples", [&](size_t index) { samples.check(index); });
  const std::vector<OutputError> errors = compare_models(twin, model, pass);
  progress.clear();
  print(text("Error against float, on ", counted(samples.size(), "sample"), ":\n",
             report::errors_text(errors)));

  std::vector<std::string> failures;
  for (const auto& [name, decibels, cosine] : errors) {
    if (decibels < arguments.min_decibels) {
      failures.push_back(fmt::format("output {} has {:.1f} dB, under --min-db {}", quote(name), decibels,
                                     arguments.min_decibels));
    } else if (cosine < arguments.min_cosine) {
      failures.push_back(fmt::format("output {} has a cosine of {:.6f}, under --min-cosine {}", quote(name),
                                     cosine, arguments.min_cosine));
    }
  }
  if (!failures.empty()) {
    fail(ErrorKind::invalid_argument, join(failures, "; "),
         ". Calibrate on samples more like these, or compile with --precision int16.");
  }
}

}  // namespace intaglio::cli
