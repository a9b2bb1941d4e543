// What a user could try after a compilation.
#pragma once

#include "intaglio/compiler.hpp"

namespace intaglio::report {

struct Advice {
  std::string text;
  /// Flags for `intaglio compile`, quoted for a shell. There may be none.
  std::string flags;
};

/// The most useful advice comes first.
std::vector<Advice> advise(const Compilation& compilation);

}  // namespace intaglio::report
