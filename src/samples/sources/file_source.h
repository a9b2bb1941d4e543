// Reads samples from files that have already been found.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "samples/sources/sample_source.h"

namespace intaglio {

enum class FileKind {
  photograph,
  npy,
  npz,
  unreadable_image,  ///< In a format that has no reader here.
  unreadable_array,
  other,
};

/// Judges by the extension, ignoring case.
FileKind kind_of(const std::filesystem::path& file);

struct SampleFile {
  std::filesystem::path path;
  /// The input that the file is for. Absent for a .npz file that names the inputs itself.
  std::optional<std::string> input;
};

/// The files that make up one sample: one for each input, or one for all.
using SampleFiles = std::vector<SampleFile>;

class FileSource : public SampleSource {
 public:
  explicit FileSource(std::vector<SampleFiles> samples);

  [[nodiscard]] size_t size() const override { return samples_.size(); }
  [[nodiscard]] RawSample read(size_t index) const override;
  /// The stem of the sample's first file.
  [[nodiscard]] std::string name(size_t index) const override { return names_.at(index); }
  [[nodiscard]] std::vector<std::filesystem::path> files() const override;

 private:
  std::vector<SampleFiles> samples_;
  std::vector<std::string> names_;
};

}  // namespace intaglio
