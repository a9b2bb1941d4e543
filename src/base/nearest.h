#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace intaglio {

/// A sentence for the error about a name that is not `known`: "The nearest are 'a', 'b', 'c'."
std::string suggest_nearest(std::string_view name, const std::vector<std::string>& known);

}  // namespace intaglio
