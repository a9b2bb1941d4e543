#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace intaglio::report {

/// Columns of text for a terminal.
class Table {
 public:
  /// A heading that starts with '>' has its column aligned to the right.
  explicit Table(std::vector<std::string> headings);

  /// Cells may hold users' text: control characters are escaped.
  void add(std::vector<std::string> cells);
  [[nodiscard]] std::string text() const;

 private:
  std::vector<bool> aligns_right_;
  std::vector<std::vector<std::string>> rows_;
};

/// "1.25 MB", in powers of 1,000.
std::string size_text(int64_t bytes);

}  // namespace intaglio::report
