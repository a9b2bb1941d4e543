#include "data/pairing.h"

#include <map>

#include "base/fail.h"

namespace intaglio {
namespace {

namespace fs = std::filesystem;

using FilesByStem = std::map<std::string, fs::path>;

FilesByStem by_stem(const Paths& files) {
  FilesByStem stems;
  for (const fs::path& file : files) {
    const auto [earlier, is_new] = stems.emplace(file.stem(), file);
    if (is_new) continue;
    fail(ErrorKind::invalid_argument, quote(earlier->second), " and ", quote(file),
         " differ only in their extensions, so it is unclear which goes with the other inputs' files. "
         "Remove or rename one.");
  }
  return stems;
}

Paths without_partner(const FilesByStem& files, const FilesByStem& partners) {
  Paths unmatched;
  for (const auto& [stem, file] : files) {
    if (!partners.contains(stem)) unmatched.push_back(file);
  }
  return unmatched;
}

}  // namespace

Paths pair_files(const FolderListing& lead, const FolderListing& other, std::vector<std::string>& notes) {
  const FilesByStem lead_files = by_stem(lead.samples);
  const FilesByStem other_files = by_stem(other.samples);
  Paths unmatched = without_partner(lead_files, other_files);

  // Names such as left_0.png and right_0.png never match. Names that match only in part are a mistake.
  if (unmatched.size() == lead_files.size() && unmatched.size() == other_files.size()) {
    notes.push_back(
        text("the files in ", quote(lead.folder), " and ", quote(other.folder),
             " share no names, so they are paired in sorted order: ", quote(lead.samples[0].filename()),
             " with ", quote(other.samples[0].filename()), ", and so on"));
    return other.samples;
  }
  std::ranges::copy(without_partner(other_files, lead_files), std::back_inserter(unmatched));
  if (!unmatched.empty()) {
    fail(ErrorKind::invalid_argument, quote(lead.folder), " holds ",
         counted(std::ssize(lead_files), "sample"), " and ", quote(other.folder), " holds ",
         other_files.size(), ", and nothing goes with ", first_few(unmatched),
         ". Give each sample a file of the same name in every input's folder.");
  }
  Paths partners;
  for (const fs::path& file : lead.samples) partners.push_back(other_files.at(file.stem()));
  return partners;
}

}  // namespace intaglio
