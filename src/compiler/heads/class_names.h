// The names of a model's classes, by their numbers. A number that is skipped has an empty name.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace intaglio::heads {

/// Reads a list, or a map from numbers to names, as YAML, JSON and Python write them. Empty for other text.
std::vector<std::string> class_names_in(const std::string& literal);

/// Reads a name on each line, the `names` of a data set's YAML, or the `id2label` of Hugging Face's config.
std::vector<std::string> read_class_names(const std::filesystem::path& file);

/// The value of `--classes`: such a file, or names with commas between them.
std::vector<std::string> parse_class_names(const std::string& words);

}  // namespace intaglio::heads
