// Inputs whose value decided shapes at compile time. An "expect" step checks each of them in every run.
#pragma once

#include "program/container.h"

namespace intaglio {

/// Puts the checks before the program's other steps, and adds their values to its constants.
void add_fixed_inputs(const TensorMap& values, Program& program, std::vector<std::byte>& constants);

TensorMap fixed_inputs_of(const Container& file);

}  // namespace intaglio
