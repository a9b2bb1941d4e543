#include "data/folder_listing.h"

#include "base/fail.h"
#include "data/file_source.h"

namespace intaglio {
namespace {

namespace fs = std::filesystem;

/// This covers the "._a.jpg" that macOS leaves beside each "a.jpg" on foreign disks and in archives.
bool is_hidden(const fs::path& path) { return path.filename().native().starts_with('.'); }

bool is_named_like_sample(const fs::path& path) {
  const FileKind kind = kind_of(path);
  return !is_hidden(path) && (kind == FileKind::photograph || kind == FileKind::npy || kind == FileKind::npz);
}

/// The first folder within `depth` levels below `folder` that has samples, for a hint.
std::optional<fs::path> find_samples_below(const FolderListing& listing, int depth) {
  for (const fs::path& subfolder : listing.subfolders) {
    try {
      const FolderListing inner = list_folder(subfolder);
      if (!inner.samples.empty()) return subfolder;
      if (auto found = depth > 1 ? find_samples_below(inner, depth - 1) : std::nullopt) return found;
    } catch (const Error&) {
      continue;  // a folder that cannot be read makes a poor hint
    }
  }
  return std::nullopt;
}

}  // namespace

FolderListing list_folder(const fs::path& folder) {
  FolderListing listing{.folder = folder};
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    // A broken link counts as a sample, so that reading it fails and the set does not shrink unnoticed.
    std::error_code ignored;
    const fs::path& path = entry->path();
    if (entry->is_directory(ignored)) {
      (is_hidden(path) ? listing.strays : listing.subfolders).push_back(path);
    } else {
      (is_named_like_sample(path) && !entry->is_other(ignored) ? listing.samples : listing.strays)
          .push_back(path);
    }
  }
  if (error) {
    fail(ErrorKind::io, "cannot read the folder ", quote(folder), ": ", error.message(),
         ". Check the path and its permissions.");
  }
  for (Paths* paths : {&listing.samples, &listing.subfolders, &listing.strays}) {
    std::ranges::sort(*paths, {}, &fs::path::native);
  }
  return listing;
}

void expect_samples(const FolderListing& listing) {
  if (!listing.samples.empty()) return;
  const std::string problem = text("the folder ", quote(listing.folder), " holds no samples");
  constexpr std::string_view kFormats = "photographs (JPEG, PNG, BMP) or arrays (.npy, .npz)";

  if (const auto found = find_samples_below(listing, 2)) {
    fail(ErrorKind::invalid_argument, problem, " itself, and subfolders are not searched. Name one, such as ",
         quote(*found), ", or gather the files (or links to them) in one folder.");
  }
  const auto unreadable = std::ranges::find_if(listing.strays, [](const std::filesystem::path& file) {
    return kind_of(file) == FileKind::unreadable_image || kind_of(file) == FileKind::unreadable_array;
  });
  if (unreadable != listing.strays.end()) {
    fail(ErrorKind::invalid_argument, problem, " in a format that can be read: it has ",
         quote(unreadable->extension()), " files such as ", quote(unreadable->filename()),
         ". Convert them to ", kFormats, ".");
  }
  const Paths& others = listing.strays.empty() ? listing.subfolders : listing.strays;
  fail(ErrorKind::invalid_argument, problem, others.empty() ? ": it is empty" : ", only " + first_few(others),
       ". Put ", kFormats, " in it.");
}

std::string first_few(std::span<const fs::path> paths) {
  const size_t shown = std::min<size_t>(paths.size(), 3);
  const std::string list = join(paths.first(shown), ", ", [](const fs::path& path) { return quote(path); });
  return shown == paths.size() ? list : text(list, " and ", paths.size() - shown, " more");
}

}  // namespace intaglio
