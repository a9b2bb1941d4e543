#include "tools/report/shell_word.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.h"

namespace intaglio::report {

std::string shell_word(std::string_view word) {
  const auto is_alphanumeric = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
  };
  const auto is_plain = [&](char c) {
    return is_alphanumeric(c) || std::string_view("_-./:=+,@").find(c) != std::string_view::npos;
  };
  if (!word.empty() && !word.starts_with('=') && std::ranges::all_of(word, is_plain))
    return std::string(word);
  if (printable(word) == word)
    return text("'", join(word, "", [](char c) { return c == '\'' ? text("'\\''") : text(c); }), "'");
  // Control characters and invalid UTF-8 would not survive the clipboard.
  const auto escape = [&](char c) {
    return is_plain(c) ? text(c) : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  };
  return text("$'", join(word, "", escape), "'");
}

}  // namespace intaglio::report
