#pragma once

#include "tools/report/json.h"

namespace intaglio::report {

/// The HTML page that shows what `report_json` gave.
std::string page_for(Json facts);

}  // namespace intaglio::report
