#pragma once

#include "intaglio/report.hpp"

namespace intaglio {

/// By the extension. Throws if that is neither .html nor .json.
bool names_a_page(const std::filesystem::path& path);

/// Throws what `Report::save` would, as far as that can be known before compiling.
void check_report_path(const std::filesystem::path& path);

}  // namespace intaglio
