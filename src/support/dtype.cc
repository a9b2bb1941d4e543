#include "support/dtype.h"

#include <array>

namespace intaglio {
namespace {

struct Traits {
  std::string_view name;
  int64_t size;
};

constexpr std::array<Traits, kDTypeCount> kTraits = {{
    {"float32", 4},
    {"int64", 8},
    {"int32", 4},
    {"int16", 2},
    {"uint16", 2},
    {"int8", 1},
    {"uint8", 1},
    {"bool", 1},
    {"float16", 2},
    {"bfloat16", 2},
    {"float64", 8},
    {"uint32", 4},
    {"uint64", 8},
}};

}  // namespace

std::string_view name_of(DType dtype) { return kTraits.at(static_cast<size_t>(dtype)).name; }

int64_t size_of(DType dtype) { return kTraits.at(static_cast<size_t>(dtype)).size; }

std::optional<DType> dtype_named(std::string_view numpy_name) {
  const auto* found = std::ranges::find(kTraits, numpy_name, &Traits::name);
  if (found == kTraits.end()) return std::nullopt;
  return static_cast<DType>(found - kTraits.begin());
}

}  // namespace intaglio
