#include "tools/report/table.h"

#include <fmt/core.h>

#include "support/text.h"

namespace intaglio::report {
namespace {

/// Characters of three or more bytes are mostly Chinese, Japanese or Korean, and twice as wide.
size_t display_width(const std::string& cell) {
  size_t width = 0;
  for (const unsigned char byte : cell) width += size_t{byte < 0x80 || byte >= 0xc0} + size_t{byte >= 0xe3};
  return width;
}

}  // namespace

Table::Table(std::vector<std::string> headings) {
  for (std::string& heading : headings) {
    aligns_right_.push_back(heading.starts_with('>'));
    if (aligns_right_.back()) heading.erase(0, 1);
  }
  add(std::move(headings));
}

void Table::add(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = printable(cell);
  cells.resize(aligns_right_.size());
  rows_.push_back(std::move(cells));
}

std::string Table::text() const {
  std::vector<size_t> widths(aligns_right_.size());
  for (const auto& row : rows_) {
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], display_width(row[column]));
  }
  std::string result;
  for (const auto& row : rows_) {
    for (size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - display_width(row[column]), ' ');
      result += "  " + (aligns_right_[column] ? padding + row[column] : row[column] + padding);
    }
    result.erase(result.find_last_not_of(' ') + 1);
    result += '\n';
  }
  return result;
}

std::string size_text(int64_t bytes) {
  if (bytes < 1000) return counted(bytes, "byte");
  const auto size = static_cast<double>(bytes);
  return bytes < 1000000 ? fmt::format("{:.1f} kB", size / 1e3) : fmt::format("{:.2f} MB", size / 1e6);
}

}  // namespace intaglio::report
