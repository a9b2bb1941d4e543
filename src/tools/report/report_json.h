// The report's facts as JSON, and the two files that can be made from them.
#pragma once

#include "intaglio/compiler.hpp"
#include "tools/report/json.h"

namespace intaglio::report {

/// All the facts of the report, under the keys that docs/report.md lists. It times the model.
Json report_json(const Compilation& compilation, std::string_view title);

/// Writes one line for each layer, tensor or step, which suits grep and diff.
std::string dump_by_rows(const Json& facts);

/// The HTML page that shows the facts of `report_json` or `verification_json`.
std::string page_for(Json facts);

}  // namespace intaglio::report
