// A model may call its tensors anything, "../x" included, so their names are never used as paths.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace intaglio {

/// One path component of at most 120 bytes, so that two of them and an extension still make a file's name.
/// Slashes and a leading dot become '_', and control characters are escaped. Ordinary names are unchanged.
std::string file_name_for(std::string_view tensor_name);

/// Applies `file_name_for` to each name, and adds "-2", "-3"... to repeats. Unchanged names have priority.
std::vector<std::string> distinct_file_names(std::span<const std::string> names);

}  // namespace intaglio
