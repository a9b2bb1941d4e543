#include "samples/sources/file_names.h"

#include <map>
#include <set>

#include "support/text.h"

namespace intaglio {
namespace {

constexpr size_t kLongestName = 120;

/// FNV-1a. std::hash would differ between standard libraries.
uint32_t fingerprint(std::string_view name) {
  uint32_t hash = 2166136261U;
  for (const char character : name) hash = (hash ^ static_cast<uint8_t>(character)) * 16777619U;
  return hash;
}

bool continues_a_character(char byte) { return (static_cast<uint8_t>(byte) & 0xc0U) == 0x80; }

}  // namespace

std::string file_name_for(std::string_view tensor_name) {
  std::string name = printable(tensor_name);
  if (name.empty()) return "_";
  std::ranges::replace(name, '/', '_');
  std::ranges::replace(name, '\\', '_');
  if (name.front() == '.') name.front() = '_';
  if (name.size() <= kLongestName) return name;

  // Long names tend to differ only at the end, which is cut off, so a hash keeps them distinct.
  const std::string suffix = text('-', fingerprint(tensor_name));
  size_t kept = kLongestName - suffix.size();
  while (continues_a_character(name[kept])) --kept;
  return name.substr(0, kept) + suffix;
}

std::vector<std::string> distinct_file_names(std::span<const std::string> names) {
  std::vector<std::string> chosen(names.size());
  std::set<std::string> taken;
  for (size_t i = 0; i < names.size(); ++i) {
    if (file_name_for(names[i]) == names[i] && taken.insert(names[i]).second) chosen[i] = names[i];
  }
  std::map<std::string, int64_t> repeats;
  for (size_t i = 0; i < names.size(); ++i) {
    if (!chosen[i].empty()) continue;
    const std::string wanted = file_name_for(names[i]);
    chosen[i] = wanted;
    while (!taken.insert(chosen[i]).second) chosen[i] = text(wanted, '-', ++repeats[wanted] + 1);
  }
  return chosen;
}

}  // namespace intaglio
