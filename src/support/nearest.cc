#include "support/nearest.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>

#include "support/text.h"

namespace intaglio {
namespace {

/// The fewest edits that make `name` into all of `other`, or into any part of it. Case does not count.
size_t edit_distance(std::string_view name, std::string_view other, bool any_part) {
  const std::string lowered = lower_case(other);
  std::vector<size_t> row(other.size() + 1);
  if (!any_part) std::iota(row.begin(), row.end(), 0);
  for (const char letter : lower_case(name)) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + static_cast<size_t>(letter != lowered[i - 1]);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return any_part ? std::ranges::min(row) : row.back();
}

}  // namespace

std::string suggest_nearest(std::string_view name, const std::vector<std::string>& known) {
  constexpr size_t kLongestCompared = 256;
  constexpr size_t kSuggestions = 3;
  name = name.substr(0, kLongestCompared);
  std::set<std::tuple<size_t, size_t, std::string_view>> nearest;
  for (const std::string_view other : known) {
    // People often write only part of a long name, which counts as one edit.
    const size_t whole = edit_distance(name, other, false);
    nearest.emplace(std::min(whole, edit_distance(name, other, true) + 1), whole, other);
    if (nearest.size() > kSuggestions) nearest.erase(std::prev(nearest.end()));
  }
  if (nearest.empty()) return "There are none.";
  return text(nearest.size() == 1 ? "The nearest is " : "The nearest are ",
              join(nearest, ", ", [](const auto& entry) { return quote(std::get<2>(entry)); }), '.');
}

std::optional<std::string> find_misspelt(std::string_view name, const std::vector<std::string>& known) {
  const auto distance = [&](const std::string& other) { return edit_distance(name, other, false); };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  if (nearest == known.end() || distance(*nearest) > std::clamp<size_t>(name.size() / 3, 1, 4))
    return std::nullopt;
  return *nearest;
}

}  // namespace intaglio
