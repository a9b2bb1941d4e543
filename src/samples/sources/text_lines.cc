#include "samples/sources/text_lines.h"

#include "support/fail.h"
#include "support/file.h"

namespace intaglio {

std::string_view without_spaces(std::string_view words) {
  constexpr std::string_view kSpaces = " \t\r\n";
  words.remove_prefix(std::min(words.find_first_not_of(kSpaces), words.size()));
  return words.substr(0, words.find_last_not_of(kSpaces) + 1);
}

std::string read_text(const std::filesystem::path& file) {
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  const std::vector<std::byte> bytes = read_file(file);
  const std::string_view content(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (content.find('\0') != std::string_view::npos)
    fail(ErrorKind::invalid_argument, quote(file), " is UTF-16, or no text at all. Save it as UTF-8.");
  return std::string(content.substr(content.starts_with(kMark) ? kMark.size() : 0));
}

std::vector<TextLine> read_lines(const std::filesystem::path& file) {
  const std::string content = read_text(file);
  std::vector<TextLine> lines;
  for (size_t start = 0, number = 1; start < content.size(); ++number) {
    const size_t end = std::min(content.find_first_of("\r\n", start), content.size());
    const std::string_view words = without_spaces(std::string_view(content).substr(start, end - start));
    if (!words.empty() && !words.starts_with('#'))
      lines.push_back({text("line ", number, " of ", quote(file)), std::string(words)});
    start = end + (content.compare(end, 2, "\r\n") == 0 ? 2 : 1);
  }
  return lines;
}

}  // namespace intaglio
