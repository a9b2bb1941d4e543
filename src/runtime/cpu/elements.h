#pragma once

#include <cstdint>

namespace intaglio::runtime {

/// An element that is only moved, so that one loop serves all types of its size.
template <class Bits>
struct [[gnu::may_alias]] Opaque {
  Bits bits;
};

/// Calls `function(Opaque<...>{})` for elements of `bytes` bytes.
template <class Function>
void visit_size(int64_t bytes, Function function) {
  switch (bytes) {
    case 1: return function(Opaque<uint8_t>{});
    case 2: return function(Opaque<uint16_t>{});
    case 4: return function(Opaque<uint32_t>{});
    default: return function(Opaque<uint64_t>{});
  }
}

}  // namespace intaglio::runtime
