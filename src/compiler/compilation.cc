#include "compiler/controls.h"
#include "compiler/ir/evaluate.h"
#include "compiler/stages.h"
#include "runtime/arguments.h"

namespace intaglio {

namespace {

void save_as(const Stages& stages, const std::filesystem::path& path, OutputFiles::Content content) {
  std::vector<std::string> unheard_notes;
  stages.files.write_named(path, content, unheard_notes);
}

}  // namespace

std::vector<std::byte> Stages::statistics_file() const {
  if (quantized.source != ScaleSource::calibrated) fail_without_scales();
  const bool knows_pixels = request.preprocessing_source != PreprocessingSource::none ||
                            std::ranges::count(model.adapter.inputs, DType::u8, &TensorSpec::dtype) > 0;
  return control::encode_statistics(
      quantized.calibrated.graph, model.weights_digest, quantized.calibrated.statistics,
      knows_pixels ? std::optional(request.options.preprocessing) : std::nullopt);
}

void Compilation::save(const std::filesystem::path& path) const { save_as(*stages_, path, model_.bytes()); }

void Compilation::save_plan(const std::filesystem::path& path) const {
  if (stages_->quantized.source != ScaleSource::calibrated) fail_without_scales();
  save_as(*stages_, path, stages_->quantized.planned.text);
}

void Compilation::save_statistics(const std::filesystem::path& path) const {
  save_as(*stages_, path, stages_->statistics_file());
}

TensorMap Compilation::run_reference(const TensorMap& inputs) const {
  runtime::check_inputs(model_.inputs(), inputs);
  return evaluate(stages_->built.graph, inputs);
}

}  // namespace intaglio
