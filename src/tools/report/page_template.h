#pragma once

#include <string_view>

namespace intaglio::report {

/// The files of report/page as one document, with "{{data}}" where the data goes. CMake generates it.
std::string_view page_template();

}  // namespace intaglio::report
