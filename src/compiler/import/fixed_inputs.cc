#include "compiler/import/fixed_inputs.h"

#include "samples/array_values.h"
#include "samples/input_names.h"
#include "support/convert.h"
#include "support/dtype.h"

namespace intaglio {
namespace {

std::optional<Tensor> agreed_value(const TensorSpec& input, const SampleSource& samples) {
  std::optional<Tensor> agreed;
  for (size_t index = 0; index < samples.size(); ++index) {
    const RawSample sample = samples.read(index);
    const auto raw = sample.find(input.name);
    const Tensor* array = raw != sample.end() ? std::get_if<Tensor>(&raw->second.content) : nullptr;
    if (array == nullptr || array->size() != element_count(input.shape)) return std::nullopt;
    Tensor value = fit_dtype(*array, input.dtype, input.name, raw->second.origin);
    value.reshape(input.shape);
    if (agreed && *agreed != value) return std::nullopt;
    agreed = std::move(value);
  }
  return agreed;
}

}  // namespace

TensorMap given_values(const CompileOptions& options, std::span<const TensorSpec> inputs) {
  TensorMap values;
  for (const auto& [name, numbers] : options.fixed_inputs) {
    const auto input = std::ranges::find(inputs, name, &TensorSpec::name);
    if (input == inputs.end()) {
      fail(ErrorKind::invalid_argument, "--fix-input names ", quote(name), ", but ",
           models_inputs(names_of(inputs)), ". Correct the name.");
    }
    if (!input->bounded_axes.empty() || element_count(input->shape) != std::ssize(numbers)) {
      fail(ErrorKind::invalid_argument, "--fix-input gives ", counted(std::ssize(numbers), "number"), " for ",
           quote(name), ", whose shape is ", shape_text(*input),
           ". Give one for each element of a fixed shape.");
    }
    values[name] = convert(Tensor(input->shape, numbers), input->dtype);
    if (!is_float(input->dtype) && to_vector<double>(values[name]) != numbers) {
      fail(ErrorKind::invalid_argument, "--fix-input gives ", join(numbers, ","), " for ", quote(name),
           ", which ", input->dtype, " cannot hold. Give whole numbers in its range.");
    }
  }
  return values;
}

bool fix_agreed_inputs(onnx::SourceModel& model, std::span<const TensorSpec> inputs,
                       const onnx::ModelFacts& facts, const SampleSource* samples,
                       std::vector<std::string>& notes) {
  const size_t before = model.fixed_inputs.size();
  for (const TensorSpec& input : inputs) {
    const auto found = facts.find(input.name);
    if (samples == nullptr || found == facts.end() || !found->second.decides_shapes) continue;
    const std::optional value = agreed_value(input, *samples);
    if (!value || !model.fixed_inputs.emplace(input.name, *value).second) continue;
    notes.push_back(text("input ", quote(input.name), " decides shapes, and is ",
                         join(to_vector<double>(*value), ","),
                         " in every sample. The model is compiled for that value, and refuses any other"));
  }
  return model.fixed_inputs.size() > before;
}

}  // namespace intaglio
