#pragma once

#include <string>

namespace intaglio::report {

/// docs/operators.md, from the table of importers.
std::string operators_markdown();

}  // namespace intaglio::report
