#include "runtime/arguments.h"

#include "support/fail.h"

namespace intaglio::runtime {
namespace {

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  fail(ErrorKind::invalid_argument, parts...);
}

/// `shape` is the true one for an input, and the capacity for an output.
void check_buffer(const char* role, const TensorSpec& spec, std::span<const int64_t> shape, const void* data,
                  size_t bytes, bool may_be_larger) {
  if (!spec.admits(shape))
    refuse(role, " ", quote(spec.name), " has shape ", join(shape, "x"), ", but the model takes ",
           shape_text(spec));
  const size_t needed = element_count(shape) * size_of(spec.dtype);
  if (bytes < needed || (bytes > needed && !may_be_larger)) {
    refuse("the buffer for ", role, " ", quote(spec.name), " has ", bytes, " bytes, but ", spec.dtype, " ",
           shape_text(shape), " takes ", needed);
  }
  if (data == nullptr && needed > 0) refuse("the buffer for ", role, " ", quote(spec.name), " is null");
  if (reinterpret_cast<uintptr_t>(data) % size_of(spec.dtype) != 0) {
    refuse("the buffer for ", role, " ", quote(spec.name), " must start on a multiple of ",
           size_of(spec.dtype), " bytes");
  }
}

void check_apart(const TensorSpec& output, const void* output_data, const TensorSpec& other,
                 const void* other_data, size_t other_bytes) {
  const auto first = reinterpret_cast<uintptr_t>(output_data);
  const auto second = reinterpret_cast<uintptr_t>(other_data);
  if (std::max(first, second) < std::min(first + byte_size(output), second + other_bytes)) {
    refuse("the buffer for output ", quote(output.name), " overlaps that for ", quote(other.name),
           ". Give each output a buffer of its own.");
  }
}

}  // namespace

ShapeArray given_shape(const TensorSpec& spec, const intaglio_input& input) {
  ShapeArray shape{};
  std::copy_n(input.shape != nullptr ? input.shape : spec.shape.data(), spec.shape.size(), shape.begin());
  if (input.shape == nullptr && spec.bounded_axes.size() == 1 && byte_size(spec) > 0) {
    int64_t& length = shape[spec.bounded_axes[0]];
    length = static_cast<int64_t>(input.bytes / (byte_size(spec) / length));
  }
  return shape;
}

void check_buffers(const Program& program, std::span<const intaglio_input> inputs,
                   std::span<const intaglio_output> outputs) {
  if (inputs.size() != program.inputs.size() || outputs.size() != program.outputs.size()) {
    refuse("the model has ", counted(std::ssize(program.inputs), "input"), " and ",
           counted(std::ssize(program.outputs), "output"), ", but buffers were given for ", inputs.size(),
           " and ", outputs.size());
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    const TensorSpec& spec = program.inputs[i];
    const ShapeArray shape = given_shape(spec, inputs[i]);
    check_buffer("input", spec, std::span(shape).first(spec.shape.size()), inputs[i].data, inputs[i].bytes,
                 false);
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    const TensorSpec& spec = program.outputs[i];
    check_buffer("output", spec, spec.shape, outputs[i].data, outputs[i].bytes, true);
    for (size_t j = 0; j < inputs.size(); ++j)
      check_apart(spec, outputs[i].data, program.inputs[j], inputs[j].data, inputs[j].bytes);
    for (size_t j = 0; j < i; ++j)
      check_apart(spec, outputs[i].data, program.outputs[j], outputs[j].data, byte_size(program.outputs[j]));
  }
}

void check_input_names(std::span<const TensorSpec> inputs, std::span<const std::string> given) {
  const auto expected = [&] {
    return join(inputs, ", ", [](const TensorSpec& spec) {
      return text(quote(spec.name), " (", spec.dtype, " ", shape_text(spec), ")");
    });
  };
  for (const std::string& name : given) {
    if (std::ranges::find(inputs, name, &TensorSpec::name) == inputs.end()) {
      refuse("the model has no input ", quote(name), ". Its inputs are: ", expected(), ".");
    }
  }
  for (const TensorSpec& input : inputs) {
    if (std::ranges::find(given, input.name) == given.end()) {
      refuse("input ", quote(input.name), " is missing. The model's inputs are: ", expected(), ".");
    }
  }
}

void check_threads(int threads) {
  constexpr int kMostThreads = 1024;
  if (threads < 0 || threads > kMostThreads)
    refuse("cannot run on ", threads, " threads. Ask for 1 to ", kMostThreads,
           ", or leave the number to Intaglio.");
}

void check_inputs(std::span<const TensorSpec> inputs, const TensorMap& given) {
  std::vector<std::string> names;
  for (const auto& [name, tensor] : given) names.push_back(name);
  check_input_names(inputs, names);
  for (const TensorSpec& input : inputs)
    check_input(input, given.at(input.name).dtype(), given.at(input.name).shape());
}

void check_input(const TensorSpec& input, DType dtype, const Shape& shape) {
  if (!input.admits(shape)) {
    refuse("input ", quote(input.name), " has shape ", shape, ", but the model was compiled for ",
           shape_text(input), ". Reshape the input, or compile the model for this shape.");
  }
  if (dtype != input.dtype) {
    refuse("input ", quote(input.name), " is ", dtype, ", but the model takes ", input.dtype,
           ". Convert it first.");
  }
}

}  // namespace intaglio::runtime
