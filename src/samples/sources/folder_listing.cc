#include "samples/sources/folder_listing.h"

#include <set>
#include <utility>

#include "samples/codecs/photograph.h"
#include "samples/sources/file_source.h"
#include "support/fail.h"
#include "support/output_files.h"

namespace intaglio {
namespace {

namespace fs = std::filesystem;

/// This covers the "._a.jpg" that macOS leaves beside each "a.jpg" on foreign disks and in archives.
bool is_hidden(const fs::path& path) { return path.filename().native().starts_with('.'); }

bool is_named_like_sample(const fs::path& path) {
  const FileKind kind = kind_of(path);
  return !is_hidden(path) && (kind == FileKind::photograph || kind == FileKind::npy || kind == FileKind::npz);
}

void add_subfolders(const Paths& subfolders, std::set<fs::path>& visited, FolderListing& tree) {
  for (const fs::path& subfolder : subfolders) {
    // A link may lead back up the tree.
    if (std::error_code ignored; !visited.insert(fs::canonical(subfolder, ignored)).second) continue;
    const FolderListing inner = list_folder(subfolder);
    tree.samples.insert(tree.samples.end(), inner.samples.begin(), inner.samples.end());
    tree.strays.insert(tree.strays.end(), inner.strays.begin(), inner.strays.end());
    add_subfolders(inner.subfolders, visited, tree);
  }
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

FolderListing list_tree(const fs::path& folder) {
  FolderListing tree = list_folder(folder);
  std::error_code ignored;
  std::set<fs::path> visited = {fs::canonical(folder, ignored)};
  const std::ptrdiff_t on_top = std::ssize(tree.samples);
  add_subfolders(std::exchange(tree.subfolders, {}), visited, tree);
  // Intaglio's own results in subfolders are not samples, unless there is nothing else: a folder of only
  // results is the input of a second stage.
  const auto results = std::stable_partition(tree.samples.begin() + on_top, tree.samples.end(),
                                             [](const fs::path& file) { return !is_own_output(file); });
  if (results == tree.samples.begin()) return tree;
  tree.strays.insert(tree.strays.end(), results, tree.samples.end());
  tree.samples.erase(results, tree.samples.end());
  return tree;
}

void expect_samples(const FolderListing& listing) {
  if (!listing.samples.empty()) return;
  const std::string problem = text("the folder ", quote(listing.folder), " holds no samples");
  const std::string formats = text("photographs (", kPhotographFormats, ") or arrays (.npy, .npz)");

  const auto unreadable = std::ranges::find_if(listing.strays, [](const std::filesystem::path& file) {
    return kind_of(file) == FileKind::unreadable_image || kind_of(file) == FileKind::unreadable_array;
  });
  if (unreadable != listing.strays.end()) {
    fail(ErrorKind::invalid_argument, problem, " in a format that can be read: it has ",
         quote(unreadable->extension()), " files such as ", quote(unreadable->filename()),
         ". Convert them to ", formats, ".");
  }
  const Paths& others = listing.strays;
  fail(ErrorKind::invalid_argument, problem, others.empty() ? ": it is empty" : ", only " + first_few(others),
       ". Put ", formats, " in it.");
}

std::string first_few(std::span<const fs::path> paths) {
  return some_of(paths, [](const fs::path& path) { return quote(path); }, 3);
}

}  // namespace intaglio
