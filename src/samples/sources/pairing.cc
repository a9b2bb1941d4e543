#include "samples/sources/pairing.h"

#include <map>

#include "support/fail.h"

namespace intaglio {
namespace {

namespace fs = std::filesystem;

using Words = std::vector<std::string>;

/// For each sample, its path in the folder without the extension.
Words stems_of(const FolderListing& listing) {
  Words stems;
  for (const fs::path& file : listing.samples)
    stems.push_back(file.lexically_relative(listing.folder).replace_extension());
  return stems;
}

/// Splits a stem into runs of digits without leading zeros, runs of letters, and single other characters.
Words words_of(std::string_view stem) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  Words words;
  char previous = 0;
  for (const char c : stem) {
    if (!(is_digit(c) && is_digit(previous)) && !(is_letter(c) && is_letter(previous))) words.emplace_back();
    if (words.back() == "0") words.back().clear();
    words.back() += previous = c;
  }
  return words;
}

/// Each stem without the leading and trailing words that all the stems share, such as "cam1_".
Words distinctive_parts(const Words& stems) {
  std::vector<Words> all;
  std::ranges::transform(stems, std::back_inserter(all), words_of);
  for (const bool at_start : {true, false}) {
    const auto edge = [&](Words& words) { return at_start ? words.begin() : words.end() - 1; };
    while (std::ranges::all_of(
        all, [&](Words& words) { return !words.empty() && *edge(words) == *edge(all[0]); })) {
      for (Words& words : all) words.erase(edge(words));
    }
  }
  Words parts;
  for (const Words& words : all) parts.push_back(join(words, ""));
  return parts;
}

std::map<std::string, fs::path> by_key(const FolderListing& listing, const Words& keys) {
  std::map<std::string, fs::path> files;
  for (size_t i = 0; i < keys.size(); ++i) {
    const auto [earlier, is_new] = files.emplace(keys[i], listing.samples[i]);
    if (is_new) continue;
    fail(ErrorKind::invalid_argument, quote(earlier->second), " and ", quote(listing.samples[i]),
         " differ only in their extensions or in leading zeros, so it is unclear which goes with the other "
         "inputs' files. Remove or rename one.");
  }
  return files;
}

}  // namespace

Paths pair_files(const FolderListing& lead, const FolderListing& other) {
  Words lead_keys = stems_of(lead);
  Words other_keys = stems_of(other);
  if (std::ranges::find_first_of(lead_keys, other_keys) == lead_keys.end()) {
    lead_keys = distinctive_parts(lead_keys);
    other_keys = distinctive_parts(other_keys);
  }
  by_key(lead, lead_keys);
  std::map<std::string, fs::path> unpaired = by_key(other, other_keys);
  Paths partners;
  Paths unmatched;
  for (size_t i = 0; i < lead_keys.size(); ++i) {
    const auto partner = unpaired.extract(lead_keys[i]);
    partner ? partners.push_back(partner.mapped()) : unmatched.push_back(lead.samples[i]);
  }
  for (const auto& [key, file] : unpaired) unmatched.push_back(file);
  if (!unmatched.empty()) {
    fail(ErrorKind::invalid_argument, quote(lead.folder), " holds ", counted(std::ssize(lead_keys), "sample"),
         " and ", quote(other.folder), " holds ", other_keys.size(), ", and nothing goes with ",
         first_few(unmatched),
         ". Give each sample a file of the same name or number in every input's folder.");
  }
  return partners;
}

}  // namespace intaglio
