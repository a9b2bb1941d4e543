#pragma once

#include "intaglio/error.hpp"
#include "support/text.h"

namespace intaglio {

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorKind kind, const Parts&... parts) {
  throw Error(kind, text(parts...));
}

/// Checks something that only a bug in Intaglio can make false.
template <class... Parts>
void ensure(bool condition, const Parts&... parts) {
  if (!condition) fail(ErrorKind::internal, "internal error: ", parts..., ". Please report this bug.");
}

/// Checks something that a well-formed model satisfies.
template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) fail(ErrorKind::invalid_model, parts...);
}

/// Runs `work`, and puts `context` before the message of any Error that it throws.
template <class Work>
decltype(auto) with_context(std::string_view context, Work&& work) {
  try {
    return work();
  } catch (const Error& error) {
    fail(error.kind(), context, ": ", error.what());
  }
}

}  // namespace intaglio
