#include "samples/sources/sample_finder.h"

#include "samples/codecs/photograph.h"
#include "samples/input_names.h"
#include "samples/sources/file_names.h"
#include "samples/sources/pairing.h"
#include "samples/sources/recordings.h"
#include "samples/sources/text_lines.h"
#include "support/fail.h"
#include "support/file.h"

namespace intaglio {

namespace fs = std::filesystem;

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

void expect_exists(const fs::path& path) {
  std::error_code error;
  if (fs::exists(fs::status(path, error))) return;
  fail(ErrorKind::invalid_argument, "cannot find samples at ", quote(path), ": ", error.message(),
       ". Name a photograph (", kPhotographFormats, "), an array (.npy, .npz) or a folder of them.");
}

bool is_list(const fs::path& path) {
  const std::string extension = lower_case(path.extension().native());
  return (extension == ".txt" || extension == ".lst" || extension == ".list") && !is_folder(path);
}

Paths read_list(const fs::path& list) {
  Paths paths;
  for (auto& [place, line] : read_lines(list)) {
    if (line.size() > 2 && line.starts_with('"') && line.ends_with('"'))
      line = line.substr(1, line.size() - 2);
    std::string with_slashes = line;
    std::ranges::replace(with_slashes, '\\', '/');
    const std::array<fs::path, 3> guesses = {list.parent_path() / line, line,
                                             list.parent_path() / with_slashes};
    const auto* found = std::ranges::find_if(guesses, is_there);
    if (found == guesses.end()) {
      fail(ErrorKind::invalid_argument, place, " names ", quote(line),
           ", which is neither beside the list nor here. Write one sample's path on each line.");
    }
    paths.push_back(*found);
  }
  if (paths.empty())
    fail(ErrorKind::invalid_argument, quote(list), " is empty. Write one sample's path on each line.");
  return paths;
}

SampleFinder::SampleFinder(std::span<const std::string> input_names, std::vector<std::string>& notes)
    : inputs_(input_names), notes_(notes) {
  if (inputs_.empty()) fail(ErrorKind::invalid_argument, "the model has no inputs, so give it no samples.");
}

void SampleFinder::add(const fs::path& path) {
  expect_exists(path);
  for (const fs::path& entry : is_list(path) ? read_list(path) : Paths{path}) {
    if (is_recording(entry))
      fail(ErrorKind::invalid_argument, quote(entry),
           " is a recording among other samples. Give only one kind.");
    is_folder(entry) ? add_folder(entry) : add_file(entry);
  }
}

void SampleFinder::add_file(const fs::path& file) {
  if (inputs_.size() == 1) return add(SampleFiles{{file, inputs_[0]}});
  if (kind_of(file) == FileKind::npz) return add(SampleFiles{{file, std::nullopt}});
  fail(ErrorKind::invalid_argument, quote(file), " can hold only one input, but ", models_inputs(inputs_),
       ". Give one .npz file for each sample, or a folder with a subfolder for each input.");
}

void SampleFinder::add_folder(const fs::path& folder) {
  FolderListing listing = list_folder(folder);
  Paths input_folders;
  for (const std::string& name : distinct_file_names(inputs_)) input_folders.push_back(folder / name);

  // A subfolder that has an input's name by chance must not hide the samples beside it.
  const auto is_meant = [&](const fs::path& path) {
    return is_folder(path) && (listing.samples.empty() || !list_tree(path).samples.empty());
  };
  if (std::ranges::all_of(input_folders, is_meant)) {
    std::erase_if(listing.subfolders,
                  [&](const fs::path& path) { return std::ranges::count(input_folders, path) > 0; });
    skip(listing.samples);
    add_input_folders(input_folders);
  } else if (inputs_.size() == 1) {
    listing = list_tree(folder);
    expect_samples(listing);
    for (const fs::path& file : listing.samples) add_file(file);
  } else {
    listing = list_tree(folder);
    add_archives(listing, input_folders);
  }
  skip(listing.strays);
  skip(listing.subfolders);
}

void SampleFinder::add_archives(const FolderListing& listing, Paths input_folders) {
  const size_t count_before = samples_.size();
  for (const fs::path& file : listing.samples) kind_of(file) == FileKind::npz ? add_file(file) : skip({file});
  if (samples_.size() > count_before) return;

  std::erase_if(input_folders,
                [](const fs::path& path) { return is_folder(path) && !list_folder(path).samples.empty(); });
  fail(ErrorKind::invalid_argument, "the folder ", quote(listing.folder),
       " holds no whole samples: ", models_inputs(inputs_), ", but there is no .npz file, and nothing in ",
       first_few(input_folders), ". Give one .npz file for each sample, or a subfolder for each input.");
}

void SampleFinder::add_input_folders(const Paths& folders) {
  std::vector<FolderListing> listings;
  for (const fs::path& folder : folders) {
    const FolderListing& listing = listings.emplace_back(list_tree(folder));
    expect_samples(listing);
    skip(listing.strays);
  }
  std::vector<SampleFiles> samples(listings[0].samples.size());
  for (size_t input = 0; input < listings.size(); ++input) {
    const Paths files = input == 0 ? listings[0].samples : pair_files(listings[0], listings[input]);
    for (size_t i = 0; i < files.size(); ++i) samples[i].push_back({files[i], inputs_[input]});
  }
  std::ranges::move(samples, std::back_inserter(samples_));
}

std::unique_ptr<SampleSource> SampleFinder::finish() && {
  if (!skipped_.empty()) notes_.push_back(text("skipped ", first_few(skipped_), ": not used as samples"));
  return std::make_unique<FileSource>(std::move(samples_));
}

}  // namespace intaglio
