#include "compiler/import/inputs.h"

#include "compiler/heads/settle.h"
#include "numerics/image_layout.h"
#include "samples/array_shape.h"
#include "samples/input_names.h"
#include "samples/input_shapes.h"
#include "samples/sources/sample_files.h"
#include "samples/sources/sample_spool.h"
#include "support/fail.h"

namespace intaglio {
namespace {

std::vector<DeclaredInput> declared_inputs(const onnx::SourceModel& model) {
  std::vector<DeclaredInput> inputs;
  for (const auto& [name, dtype, shape, symbols, annotation] : model.graph.inputs) {
    if (!dtype) {
      fail(ErrorKind::unsupported, "input ", quote(name),
           " is not a tensor of floats, integers or booleans. Export the model with such inputs.");
    }
    inputs.push_back({name, *dtype, shape});
  }
  return inputs;
}

/// The capacities of the bounded dimensions that have a symbol in the model.
std::map<std::string, int64_t> bounded_symbols(const onnx::SourceModel& model,
                                               const CompileOptions& options) {
  std::map<std::string, int64_t> capacities;
  for (const onnx::SourceValue& input : model.graph.inputs) {
    const auto given = options.input_shapes.find(input.name);
    if (given == options.input_shapes.end() || given->second.shape.size() != input.symbols.size()) continue;
    for (const size_t axis : given->second.bounded_axes) {
      if (axis < input.symbols.size() && !input.symbols[axis].empty())
        capacities[input.symbols[axis]] = given->second.shape[axis];
    }
  }
  return capacities;
}

/// Empty unless every sample is an array of images, and they differ in nothing but height and width.
std::optional<InputShape> shape_that_holds_all(const onnx::SourceValue& input, const SampleSource& samples) {
  InputShape all;
  for (size_t index = 0; index < samples.size(); ++index) {
    const RawSample sample = samples.read(index);
    const auto raw = sample.find(input.name);
    const Tensor* array = raw != sample.end() ? std::get_if<Tensor>(&raw->second.content) : nullptr;
    if (array == nullptr) return std::nullopt;
    const Shape shape = fit_shape(array->shape(), *input.shape, input.name, raw->second.origin);
    const std::optional layout = ImageLayout::of(shape);
    if (!layout) return std::nullopt;
    if (index == 0) all.shape = shape;
    const int64_t height = layout->has_channels_first ? 2 : 1;
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      if (shape[axis] == all.shape[axis]) continue;
      if (axis != height && axis != height + 1) return std::nullopt;
      all.shape[axis] = std::max(all.shape[axis], shape[axis]);
      all.bounded_axes = {height, height + 1};
    }
  }
  std::erase_if(all.bounded_axes, [&](int64_t axis) { return (*input.shape)[axis] >= 0; });
  return all.bounded_axes.empty() ? std::nullopt : std::optional(all);
}

}  // namespace

void bound_varying_sides(const onnx::SourceModel& model, const SampleSource& samples, CompileOptions& options,
                         std::vector<std::string>& notes) {
  const std::map<std::string, InputShape> given = given_shapes(model, options);
  for (const onnx::SourceValue& input : model.graph.inputs) {
    if (given.contains(input.name) || !input.shape || input.shape->size() != 4 ||
        std::ranges::min(std::span(*input.shape).subspan(1)) >= 0)
      continue;
    const std::optional shape = shape_that_holds_all(input, samples);
    if (!shape) continue;
    options.input_shapes[input.name] = *shape;
    notes.push_back(text("the samples differ in size, so input ", quote(input.name), " takes ",
                         shape_text(TensorSpec{.shape = shape->shape, .bounded_axes = shape->bounded_axes}),
                         ". For larger images, give a bound with --input-shape"));
  }
}

std::map<std::string, InputShape> given_shapes(const onnx::SourceModel& model,
                                               const CompileOptions& options) {
  const std::map<std::string, int64_t> capacities = bounded_symbols(model, options);
  std::map<std::string, InputShape> shapes = options.input_shapes;
  for (const onnx::SourceValue& input : model.graph.inputs) {
    InputShape derived(input.shape.value_or(Shape{}));
    for (int64_t axis = 0; axis < std::ssize(input.symbols); ++axis) {
      if (!capacities.contains(input.symbols[axis])) continue;
      derived.shape[axis] = capacities.at(input.symbols[axis]);
      derived.bounded_axes.push_back(axis);
    }
    if (!derived.bounded_axes.empty() && std::ranges::count(derived.shape, -1) == 0)
      shapes.try_emplace(input.name, derived);
  }
  return shapes;
}

std::unique_ptr<SampleSource> open_samples(const Calibration& calibration, const onnx::SourceModel& model,
                                           const CompileOptions& options, std::vector<std::string>& notes) {
  if (const auto* folder = std::get_if<std::filesystem::path>(&calibration)) {
    return heads::open_for_head(model, options, [&](const std::vector<std::string>& names) {
      return open_sample_folder(*folder, names, notes, {options.topics, options.progress});
    });
  }
  std::unique_ptr<SampleSpool> spool;
  if (const auto* stream = std::get_if<SampleStream>(&calibration)) {
    while (const std::optional sample = (*stream)()) {
      if (spool == nullptr) spool = std::make_unique<SampleSpool>();
      spool->add(*sample);
    }
  }
  return spool;
}

std::vector<TensorSpec> settle_inputs(const onnx::SourceModel& model, const CompileOptions& options,
                                      const SampleSource* samples) {
  const std::map<std::string, InputShape> all_given = given_shapes(model, options);
  std::map<std::string, Shape> shapes;
  for (const auto& [name, given] : all_given) shapes[name] = given.shape;
  std::vector<TensorSpec> inputs = settle_input_shapes(declared_inputs(model), shapes, samples);
  for (TensorSpec& input : inputs) {
    const auto given = all_given.find(input.name);
    if (given == all_given.end()) continue;
    for (int64_t axis = 0; axis < std::ssize(input.shape); ++axis) {
      if (std::ranges::count(given->second.bounded_axes, axis) > 0) input.bounded_axes.push_back(axis);
    }
    if (input.bounded_axes.size() != given->second.bounded_axes.size()) {
      fail(ErrorKind::invalid_argument, "the shape given for ", quote(input.name),
           " bounds an axis twice, or one that it lacks. Write it as in <=40000x4.");
    }
  }
  return inputs;
}

}  // namespace intaglio
