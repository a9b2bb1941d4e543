// Whether a compilation worked, and if not, where. docs/report.md describes the contents.
#pragma once

#include "intaglio/compiler.hpp"

namespace intaglio {

class Report {
 public:
  /// Runs the model for about a third of a second, to time its steps. `title` is usually the model's name.
  explicit Report(const Compilation& compilation, std::string_view title = {});

  [[nodiscard]] const std::string& json() const { return json_; }
  /// One page that needs no other file and no network.
  [[nodiscard]] const std::string& html() const { return html_; }

  /// By the extension: .html or .json. Afterwards the path holds either what it held before or the whole
  /// file.
  void save(const std::filesystem::path& path) const;

 private:
  std::string json_;
  std::string html_;
};

}  // namespace intaglio
