// SQNRs and cosines as JSON, for the reports of `compile` and of `verify`.
#pragma once

#include "intaglio/compiler.hpp"
#include "tools/report/json.h"

namespace intaglio::report {

/// Rounds to six digits. JSON has no infinity or NaN, so these become strings that Python's float() and
/// JavaScript's Number() both read.
Json figure(std::optional<double> value);

Json error_json(const OutputError& error);

/// An entry for each of the program's outputs, with null for what was not measured.
Json outputs_json(std::span<const TensorSpec> outputs, std::span<const OutputError> errors,
                  const std::map<std::string, double>& agreements);

}  // namespace intaglio::report
