// The results that the commands print.
#pragma once

#include "intaglio/compiler.hpp"

namespace intaglio::report {

/// "23.1", or "exact".
std::string decibels_text(double decibels);

/// The arguments are as in `CompileSummary`.
std::string errors_text(std::vector<OutputError> errors, std::span<const OutputError> details,
                        const std::map<std::string, double>& agreements, bool selections_are_forced);

/// The file's size, its precisions, each output's SQNR and the rescales.
std::string summary_text(const Compilation& compilation);

/// All warnings but "too few samples", which is normal in a first try and is left to the summary.
std::vector<std::string> urgent_warnings(const CompileSummary& summary);

/// `seconds` has one time for each of the model's steps.
std::string step_times_text(const Model& model, std::span<const double> seconds);

}  // namespace intaglio::report
