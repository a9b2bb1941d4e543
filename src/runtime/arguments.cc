#include "runtime/arguments.h"

#include "base/fail.h"

namespace intaglio::runtime {
namespace {

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  fail(ErrorKind::invalid_argument, parts...);
}

void check_buffer(const char* role, const TensorSpec& spec, const void* data, size_t bytes,
                  bool may_be_larger) {
  const size_t needed = byte_size(spec);
  if (bytes < needed || (bytes > needed && !may_be_larger)) {
    refuse("the buffer for ", role, " ", quote(spec.name), " has ", bytes, " bytes, but ", spec.dtype, " ",
           spec.shape, " takes ", needed);
  }
  if (data == nullptr && needed > 0) refuse("the buffer for ", role, " ", quote(spec.name), " is null");
  if (reinterpret_cast<uintptr_t>(data) % size_of(spec.dtype) != 0) {
    refuse("the buffer for ", role, " ", quote(spec.name), " must start on a multiple of ",
           size_of(spec.dtype), " bytes");
  }
}

void check_apart(const TensorSpec& output, const void* output_data, const TensorSpec& other,
                 const void* other_data) {
  const auto first = reinterpret_cast<uintptr_t>(output_data);
  const auto second = reinterpret_cast<uintptr_t>(other_data);
  if (std::max(first, second) < std::min(first + byte_size(output), second + byte_size(other))) {
    refuse("the buffer for output ", quote(output.name), " overlaps that for ", quote(other.name),
           ". Give each output a buffer of its own.");
  }
}

}  // namespace

void check_buffers(const Program& program, std::span<const intaglio_input> inputs,
                   std::span<const intaglio_output> outputs) {
  if (inputs.size() != program.inputs.size() || outputs.size() != program.outputs.size()) {
    refuse("the model has ", counted(std::ssize(program.inputs), "input"), " and ",
           counted(std::ssize(program.outputs), "output"), ", but buffers were given for ", inputs.size(),
           " and ", outputs.size());
  }
  for (size_t i = 0; i < inputs.size(); ++i)
    check_buffer("input", program.inputs[i], inputs[i].data, inputs[i].bytes, false);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const TensorSpec& spec = program.outputs[i];
    check_buffer("output", spec, outputs[i].data, outputs[i].bytes, true);
    for (size_t j = 0; j < inputs.size(); ++j)
      check_apart(spec, outputs[i].data, program.inputs[j], inputs[j].data);
    for (size_t j = 0; j < i; ++j) check_apart(spec, outputs[i].data, program.outputs[j], outputs[j].data);
  }
}

void check_input_names(std::span<const TensorSpec> inputs, std::span<const std::string> given) {
  const auto expected = [&] {
    return join(inputs, ", ", [](const TensorSpec& spec) {
      return text(quote(spec.name), " (", spec.dtype, " ", spec.shape, ")");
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

void check_input(const TensorSpec& input, DType dtype, const Shape& shape) {
  if (shape != input.shape) {
    refuse("input ", quote(input.name), " has shape ", shape, ", but the model was compiled for ",
           input.shape, ". Reshape the input, or compile the model for this shape.");
  }
  if (dtype != input.dtype) {
    refuse("input ", quote(input.name), " is ", dtype, ", but the model takes ", input.dtype,
           ". Convert it first.");
  }
}

}  // namespace intaglio::runtime
