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

  /// Writes HTML or JSON, as the extension says (.html or .json). The write is atomic.
  void save(const std::filesystem::path& path) const;

 private:
  std::string json_;
  std::string html_;
};

}  // namespace intaglio
