// Two graphs for tests that need one whole model, rather than a case for each path.
#pragma once

#include <string>

namespace intaglio {

/// A small graph with one step of each kind that images need. Its input "x" is 1x6x6x3, and its outputs are
/// "y" and "z".
std::string every_kind_of_step();
/// The rest: those for indices, selections and bounded dimensions. Its input has up to 6 rows of 4.
std::string every_step_on_indices();

/// The same for the ops on an image whose height and width are bounded.
std::string every_step_on_sizes();

}  // namespace intaglio
