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

/// A small graph with one step of each kind that images need. Its input "x" is 1x6x6x3, and its outputs are
/// "y" and "z".
std::string every_kind_of_step();
/// The rest: those for indices, selections and bounded dimensions. Its input has up to 6 rows of 4.
std::string every_step_on_indices();

}  // namespace intaglio
