#include "compiler/quantize/control/text_file.h"

#include <iconv.h>

#include <optional>

#include "support/characters.h"
#include "support/file.h"

namespace intaglio::control {
namespace {

/// Nothing if the text is not in that encoding.
std::optional<std::string> to_utf8(std::string bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(converter) == -1) return std::nullopt;
  std::string result(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = result.data();
  size_t unread = bytes.size();
  size_t room = result.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  return unread == 0 ? std::optional(result.substr(0, result.size() - room)) : std::nullopt;
}

}  // namespace

std::string read_text(const std::filesystem::path& path) {
  std::string bytes(as_characters(read_file(path)));
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"))
    bytes = to_utf8(bytes, "UTF-16").value_or(bytes);
  // Line by line, since editors with different encodings may each have added to the file.
  std::string result;
  for (size_t start = bytes.starts_with("\xef\xbb\xbf") ? 3 : 0; start < bytes.size();) {
    const size_t end = std::min(bytes.find_first_of("\r\n", start), bytes.size());
    const std::string line = bytes.substr(start, end - start);
    result += (to_utf8(line, "UTF-8") ? line : to_utf8(line, "GB18030").value_or(line)) + '\n';
    start = end + (bytes.compare(end, 2, "\r\n") == 0 ? 2 : 1);
  }
  return result;
}

}  // namespace intaglio::control
