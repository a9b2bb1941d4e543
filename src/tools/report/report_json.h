#pragma once

#include "intaglio/compiler.hpp"
#include "tools/report/json.h"

namespace intaglio::report {

/// All the facts of the report, under the keys that docs/report.md lists. It times the model.
Json report_json(const Compilation& compilation, std::string_view title);

/// With one line for each layer, tensor or step, which suits grep and diff.
std::string dump_by_rows(const Json& facts);

}  // namespace intaglio::report
