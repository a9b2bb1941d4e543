// Sorts what a folder holds into samples and the rest.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace intaglio {

using Paths = std::vector<std::filesystem::path>;

struct FolderListing {
  std::filesystem::path folder;
  /// Each list is sorted by the bytes of the names, so that no locale or file system changes a calibration.
  Paths samples;
  Paths subfolders;
  Paths strays;
};

FolderListing list_folder(const std::filesystem::path& folder);

/// Lists a folder recursively, so `subfolders` is empty. Files that Intaglio wrote into subfolders, such as
/// the results of a run, are strays unless there are no other samples.
FolderListing list_tree(const std::filesystem::path& folder);

/// Throws if the listing has no samples. The error says what the folder holds instead.
void expect_samples(const FolderListing& listing);

/// "'a', 'b', 'c' and 4 more".
std::string first_few(std::span<const std::filesystem::path> paths);

}  // namespace intaglio
