#pragma once

#include "data/folder_listing.h"

namespace intaglio {

/// For each sample in `lead`, the file in `other` that goes with it. Throws if their numbers differ, or if
/// their names match only in part.
Paths pair_files(const FolderListing& lead, const FolderListing& other, std::vector<std::string>& notes);

}  // namespace intaglio
