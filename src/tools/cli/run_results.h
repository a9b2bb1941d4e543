#pragma once

#include "support/output_files.h"
#include "tasks/decoder.h"
#include "tasks/pictures.h"
#include "tools/cli/commands.h"
#include "tools/report/table.h"

namespace intaglio::cli {

/// Prints and writes what `run` makes of each sample.
class RunResults {
 public:
  /// With `is_only_sample`, the arrays get no folder of the sample's own.
  RunResults(const RunArguments& arguments, const Model& model, const std::optional<heads::Head>& head,
             std::span<const std::filesystem::path> sample_files, bool is_only_sample);

  /// Throws if a result of this sample would replace a file that the command reads.
  void check(const std::string& sample) const;
  /// `picture` may be null.
  void add(const std::string& sample, const TensorMap& outputs, const tasks::Picture* picture);
  void finish();

 private:
  [[nodiscard]] std::filesystem::path array_path(const std::string& sample, size_t output) const;
  [[nodiscard]] std::filesystem::path drawing_path(const std::string& sample) const;
  void write(const std::filesystem::path& path, OutputFiles::Content content, std::string_view flag);

  const RunArguments& arguments_;
  std::vector<std::string> output_names_;
  std::vector<std::string> file_names_;
  const std::optional<heads::Head>& head_;
  tasks::Decoder decoder_;
  bool is_only_sample_;
  OutputFiles files_;
  std::optional<report::Table> table_;
  std::vector<std::filesystem::path> drawings_;
  std::vector<std::string> notes_;
};

}  // namespace intaglio::cli
