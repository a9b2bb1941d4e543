// Text files that people write or export: lists of paths, of classes and of labels.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace intaglio {

struct TextLine {
  /// For messages: "line 3 of 'val.txt'".
  std::string place;
  std::string words;
};

/// The whole file, which must be UTF-8, without its byte-order mark.
std::string read_text(const std::filesystem::path& file);

/// The lines that are neither blank nor start with '#', without the spaces around them.
std::vector<TextLine> read_lines(const std::filesystem::path& file);

std::string_view without_spaces(std::string_view words);

}  // namespace intaglio
