// What a user could try after a compilation.
#pragma once

#include "intaglio/compiler.hpp"

namespace intaglio::report {

struct Advice {
  std::string text;
  /// For `intaglio compile`, quoted for a shell. It may be empty.
  std::string flags;
};

/// The most useful first.
std::vector<Advice> advise(const Compilation& compilation);

}  // namespace intaglio::report
