// Finds out which files in a folder make up each sample.
#pragma once

#include <memory>

#include "samples/sources/file_source.h"
#include "samples/sources/folder_listing.h"

namespace intaglio {

class SampleFinder {
 public:
  SampleFinder(std::span<const std::string> input_names, std::vector<std::string>& notes);

  /// Adds the samples in a folder or in a list, or the one in a file.
  void add(const std::filesystem::path& path);
  void add(SampleFiles sample) { samples_.push_back(std::move(sample)); }

  /// Adds a note that lists the skipped files, and returns the samples.
  std::unique_ptr<SampleSource> finish() &&;

 private:
  void add_file(const std::filesystem::path& file);
  void add_folder(const std::filesystem::path& folder);
  /// Adds the .npz files. If there are none, the error names the `input_folders` that were looked for first.
  void add_archives(const FolderListing& listing, Paths input_folders);
  void add_input_folders(const Paths& folders);
  void skip(const Paths& paths) { skipped_.insert(skipped_.end(), paths.begin(), paths.end()); }

  std::span<const std::string> inputs_;
  std::vector<std::string>& notes_;
  std::vector<SampleFiles> samples_;
  Paths skipped_;
};

/// False too if the path cannot be examined.
bool is_folder(const std::filesystem::path& path);

bool is_list(const std::filesystem::path& path);
/// The paths in a text file, one on each line. A relative one starts at the file's folder, or else here.
Paths read_list(const std::filesystem::path& list);

/// Throws unless there is a file or a folder at `path`.
void expect_exists(const std::filesystem::path& path);

}  // namespace intaglio
