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

/// With 2 before 10, however many zeros lead.
Paths in_counting_order(Paths files) {
  std::ranges::stable_sort(files, {}, [](const fs::path& file) {
    std::vector<std::pair<size_t, std::string>> pieces;
    const std::string name = file.stem();
    for (size_t start = 0, end = 0; start < name.size(); start = end) {
      constexpr const char* kDigits = "0123456789";
      const bool is_number = name.find_first_of(kDigits, start) == start;
      end = std::min(is_number ? name.find_first_not_of(kDigits, start) : name.find_first_of(kDigits, start),
                     name.size());
      if (is_number) start = std::min(name.find_first_not_of('0', start), end);
      pieces.emplace_back(is_number ? end - start : std::string::npos, name.substr(start, end - start));
    }
    return pieces;
  });
  return files;
}

}  // namespace

Paths pair_files(const FolderListing& lead, const FolderListing& other, std::vector<std::string>& notes) {
  const FilesByStem lead_files = by_stem(lead.samples);
  const FilesByStem other_files = by_stem(other.samples);
  Paths unmatched = without_partner(lead_files, other_files);

  // Names such as left_0.png and right_0.png never match. Names that match only in part are a mistake.
  if (unmatched.size() == lead_files.size() && unmatched.size() == other_files.size()) {
    const Paths leads = in_counting_order(lead.samples);
    const Paths others = in_counting_order(other.samples);
    notes.push_back(text("the files in ", quote(lead.folder), " and ", quote(other.folder),
                         " share no names, so they are paired in sorted order: ", quote(leads[0].filename()),
                         " with ", quote(others[0].filename()), ", and so on"));
    std::map<fs::path, fs::path> partner_of;
    for (size_t i = 0; i < leads.size(); ++i) partner_of[leads[i]] = others[i];
    Paths partners;
    for (const fs::path& file : lead.samples) partners.push_back(partner_of.at(file));
    return partners;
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
