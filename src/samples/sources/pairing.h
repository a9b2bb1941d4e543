#pragma once

#include "samples/sources/folder_listing.h"

namespace intaglio {

/// For each sample in `lead`, the file in `other` that goes with it: the one of the same name, or else of the
/// same number, as with left_7.png and right_07.png. Throws if a file has no partner.
Paths pair_files(const FolderListing& lead, const FolderListing& other);

}  // namespace intaglio
