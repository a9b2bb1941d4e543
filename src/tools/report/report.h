#pragma once

#include "intaglio/report.hpp"

namespace intaglio {

/// Whether the extension is .html. Throws if it is neither that nor .json.
bool names_a_page(const std::filesystem::path& path);

/// Throws what `Report::save` would, as far as that can be known before compiling.
void check_report_path(const std::filesystem::path& path);

}  // namespace intaglio
