// What the commands print of their work.
#pragma once

#include "intaglio/compiler.hpp"

namespace intaglio::report {

std::string errors_text(std::span<const OutputError> errors);

/// The precisions, the file's size and each output's error.
std::string summary_text(const Compilation& compilation);

/// `seconds` has one time for each of the model's steps.
std::string step_times_text(const Model& model, std::span<const double> seconds);

}  // namespace intaglio::report
