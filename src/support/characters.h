#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace intaglio {

inline std::string_view as_characters(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace intaglio
