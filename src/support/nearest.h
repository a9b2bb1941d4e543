#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace intaglio {

/// A sentence for the error about a name that is not `known`: "The nearest are 'a', 'b', 'c'."
std::string suggest_nearest(std::string_view name, const std::vector<std::string>& known);

/// The known name that `name` is probably a typo of: one that differs in case, or by a few letters.
std::optional<std::string> find_misspelt(std::string_view name, const std::vector<std::string>& known);

}  // namespace intaglio
