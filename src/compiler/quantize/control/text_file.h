#pragma once

#include <filesystem>
#include <string>

namespace intaglio::control {

/// A file as editors save it, in UTF-8, UTF-16 or GBK and with any line ends, as UTF-8 with line feeds.
std::string read_text(const std::filesystem::path& path);

}  // namespace intaglio::control
