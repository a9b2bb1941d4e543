#pragma once

#include "intaglio/report.hpp"

namespace intaglio {

/// Throws what `Report::save` would, as far as that can be known before compiling.
void check_report_path(const std::filesystem::path& path);

}  // namespace intaglio
