#pragma once

#include <gmock/gmock.h>

#include "intaglio/error.hpp"

namespace intaglio {

/// Matches a function that throws an Error whose message holds all of `parts`.
template <class... Parts>
auto FailsWith(const Parts&... parts) {
  return testing::ThrowsMessage<Error>(testing::AllOf(testing::HasSubstr(parts)...));
}

}  // namespace intaglio
