#include "samples/input_shapes.h"

#include "samples/array_shape.h"
#include "samples/input_names.h"
#include "support/fail.h"

namespace intaglio {
namespace {

bool is_dynamic(int64_t size) { return size < 0; }
bool is_open(const DeclaredInput& input) {
  return !input.shape || std::ranges::any_of(*input.shape, is_dynamic);
}

/// Sets an image's batch to 1 and its channels to 3, where they are dynamic.
Shape as_one_colour_image(Shape shape) {
  if (shape.size() != 3 && shape.size() != 4) return shape;
  if (shape.size() == 4 && is_dynamic(shape[0])) shape[0] = 1;
  int64_t& first = shape[shape.size() - 3];
  int64_t& last = shape.back();
  if (first == 1 || first == 3 || last == 1 || last == 3) return shape;
  if (is_dynamic(first)) {
    first = 3;
  } else if (is_dynamic(last) && first > 4 && !is_dynamic(shape[shape.size() - 2])) {
    last = 3;
  }
  return shape;
}

/// A valid --input-shape flag for the input, with ordinary sizes for the user to replace.
std::string example_flag(const DeclaredInput& input) {
  Shape shape = input.shape.value_or(Shape(4, -1));
  if (shape.size() == 4) shape = as_one_colour_image(std::move(shape));
  if (shape.size() > 1 && is_dynamic(shape[0])) shape[0] = 1;
  std::ranges::replace_if(shape, is_dynamic, 320);
  return text("--input-shape ", printable(input.name), '=', shape);
}

void check_given_shape(const DeclaredInput& input, const Shape& shape) {
  const auto refuse = [&](const auto&... reason) {
    fail(ErrorKind::invalid_argument, "--input-shape gives input ", quote(input.name), " the shape ",
         shape.empty() ? "scalar" : join(shape, "x"), ", but ", reason..., ". Write, for example, ",
         example_flag(input), ".");
  };
  if (!is_open(input) && shape == *input.shape) return;
  if (std::ranges::any_of(shape, [](int64_t size) { return size < 1; }))
    refuse("every size must be at least 1");
  if (input.shape && shape.size() != input.shape->size()) {
    refuse("the model declares ", *input.shape, ", of rank ", input.shape->size());
  }
  if (input.shape && !shape_matches(shape, *input.shape)) {
    refuse("the model declares ", *input.shape, ", and its static sizes change only by exporting it again");
  }
  try {
    element_count(shape);
  } catch (const Error& error) {
    refuse(error.what());
  }
}

void settle_from_sample(DeclaredInput& input, const RawInput& raw) {
  const auto* array = std::get_if<Tensor>(&raw.content);
  if (array == nullptr) {
    if (input.shape) input.shape = as_one_colour_image(*input.shape);
    return;
  }
  if (array->size() == 0) {
    fail(ErrorKind::invalid_argument, "input ", quote(input.name), " in ", raw.origin, " is empty (",
         array->shape(),
         "), so it cannot settle the model's dynamic shape. Remove that sample, or give the shape, for "
         "example ",
         example_flag(input), ".");
  }
  input.shape =
      input.shape ? fit_shape(array->shape(), *input.shape, input.name, raw.origin) : array->shape();
}

[[noreturn]] void fail_as_open(std::span<const DeclaredInput> open, bool had_samples) {
  const auto describe = [](const DeclaredInput& input) {
    return text("input ", quote(input.name), " has ",
                input.shape ? text("the dynamic shape ", *input.shape) : "no declared shape");
  };
  fail(ErrorKind::invalid_argument, join(open, "; ", describe),
       had_samples ? ", which photographs do not settle, as they are resized to fit"
                   : ", and there are no samples to go by",
       ". Give the sizes to compile for, for example ", join(open, " ", example_flag),
       " (input_shapes= in Python).");
}

}  // namespace

std::vector<TensorSpec> settle_input_shapes(std::span<const DeclaredInput> declared,
                                            const std::map<std::string, Shape>& given,
                                            const SampleSource* samples) {
  const std::vector<std::string> names = names_of(declared);
  std::vector<DeclaredInput> inputs(declared.begin(), declared.end());
  for (const auto& [name, shape] : given) {
    const auto input = std::ranges::find(inputs, name, &DeclaredInput::name);
    if (input == inputs.end()) {
      fail(ErrorKind::invalid_argument, "--input-shape names ", quote(name), ", but ", models_inputs(names),
           ". Correct the name.");
    }
    check_given_shape(*input, shape);
    input->shape = shape;
  }

  const bool has_samples = samples != nullptr && samples->size() > 0;
  if (has_samples && std::ranges::any_of(inputs, is_open)) {
    const RawSample first = samples->read(0);
    check_input_names(first, 0, names);
    for (DeclaredInput& input : inputs) {
      if (is_open(input)) settle_from_sample(input, first.at(input.name));
    }
  }

  std::vector<TensorSpec> settled;
  std::vector<DeclaredInput> open;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (is_open(inputs[i])) {
      open.push_back(declared[i]);
    } else {
      settled.push_back({inputs[i].name, inputs[i].dtype, *inputs[i].shape});
    }
  }
  if (!open.empty()) fail_as_open(open, has_samples);
  return settled;
}

}  // namespace intaglio
