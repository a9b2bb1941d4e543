#include "program/fixed_inputs.h"

#include "support/convert.h"

namespace intaglio {

void add_fixed_inputs(const TensorMap& values, Program& program, std::vector<std::byte>& constants) {
  for (const auto& [name, value] : values) {
    const auto spec = std::ranges::find(program.inputs, name, &TensorSpec::name);
    if (spec == program.inputs.end() || spec->dtype != value.dtype() || spec->shape != value.shape()) {
      fail(
          ErrorKind::unsupported, "input ", quote(name),
          " is fixed to a value, so its type and batch cannot change. Leave out the flags that change them.");
    }
    const View given = whole_view(program, Space::input, spec - program.inputs.begin());
    constants.resize(round_up(std::ssize(constants), size_of(DType::i64)));
    const View wanted{Space::constants, 0, std::ssize(constants), given.dtype, given.shape, given.strides};
    constants.insert(constants.end(), value.bytes().begin(), value.bytes().end());
    program.steps.insert(program.steps.begin(),
                         {.kind = steps::Expect(),
                          .inputs = {given, wanted},
                          .output = {.shape = {0}, .strides = {1}},
                          .op = std::string(steps::Expect::kName),
                          .precision = "float",
                          .sources = {text(name, " = ", join(to_vector<double>(value), ","))}});
  }
}

TensorMap fixed_inputs_of(const Container& file) {
  TensorMap values;
  for (const Step& step : file.program.steps) {
    if (!holds_alternative<steps::Expect>(step.kind)) continue;
    // The steps of a program with sizes have not been verified yet.
    const View& wanted = step.input(1);
    require(step.input(0).index < file.program.inputs.size(), "a check of an input that does not exist");
    const TensorSpec& spec = file.program.inputs[step.input(0).index];
    require(wanted.offset >= 0 && byte_size(spec) <= std::ssize(file.constants) - wanted.offset,
            "a fixed value lies outside the file");
    values[spec.name] =
        Tensor(spec.dtype, spec.shape, file.constants.subspan(wanted.offset, byte_size(spec)));
  }
  return values;
}

}  // namespace intaglio
