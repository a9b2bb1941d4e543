#pragma once

#include <string>
#include <vector>

namespace intaglio {

struct Case {
  std::string name;
  /// For `graph_of`.
  std::string source;
};

/// Graphs that between them take every path through every kind of step.
std::vector<Case> runtime_cases();

}  // namespace intaglio
