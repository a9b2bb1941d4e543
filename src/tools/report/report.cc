#include "tools/report/report.h"

#include "compiler/stages.h"
#include "support/fail.h"
#include "support/file.h"
#include "tools/report/evaluation.h"
#include "tools/report/report_json.h"

namespace intaglio {

bool names_a_page(const std::filesystem::path& path) {
  const std::string extension = lower_case(path.extension().native());
  if (extension != ".html" && extension != ".json") {
    fail(ErrorKind::invalid_argument, "cannot tell the format of the report ", quote(path),
         ". End its name in .html or .json.");
  }
  return extension == ".html";
}

Report::Report(const Compilation& compilation, std::string_view title) {
  report::Json facts = report::report_json(compilation, title);
  json_ = report::dump_by_rows(facts);
  if (const auto& agreement = compilation.stages().quantized.agreement)
    facts["agreement"] = report::agreement_json(*agreement, true);
  html_ = report::page_for(std::move(facts));
}

void Report::save(const std::filesystem::path& path) const {
  write_file_atomically(path, std::as_bytes(std::span(names_a_page(path) ? html_ : json_)));
}

void check_report_path(const std::filesystem::path& path) {
  names_a_page(path);
  check_writable(path);
}

}  // namespace intaglio
