// Builds messages. The runtime links no formatting library, so this is all that it has.
#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "intaglio/tensor.hpp"

namespace intaglio {

/// The shortest text that reads back as the same number.
std::string number_text(float value);
std::string number_text(double value);

/// Rounded to one decimal, as messages give an SQNR.
double in_tenths(double value);

/// "1x3x320x320", with "?" for a negative dimension, or "scalar".
std::string shape_text(std::span<const int64_t> shape);
/// The same, with "<=" before the capacity of each bounded axis.
std::string shape_text(const TensorSpec& spec);

/// A name or a path from the user in single quotes, with control characters and invalid UTF-8 escaped.
std::string quote(std::string_view name);
inline std::string quote(const std::same_as<std::filesystem::path> auto& path) {
  return quote(path.native());
}

/// As `quote`, without the quotes.
std::string printable(std::string_view name);

/// Concatenates strings, numbers, types and shapes.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::string result;
  const auto append = [&result]<class Part>(const Part& part) {
    if constexpr (std::is_same_v<Part, DType>) {
      result += name_of(part);
    } else if constexpr (std::is_same_v<Part, Shape>) {
      result += shape_text(part);
    } else if constexpr (std::is_floating_point_v<Part>) {
      result += number_text(part);
    } else if constexpr (std::is_integral_v<Part> && !std::is_same_v<Part, char>) {
      result += std::to_string(part);
    } else {
      result += part;
    }
  };
  (append(parts), ...);
  return result;
}

/// `describe(item)` for each item, with `separator` between them.
template <class Items, class Describe>
std::string join(const Items& items, std::string_view separator, Describe describe) {
  std::string result;
  std::string_view before;
  for (const auto& item : items) {
    result += before;
    result += describe(item);
    before = separator;
  }
  return result;
}

template <class Items>
std::string join(const Items& items, std::string_view separator) {
  return join(items, separator, [](const auto& item) { return text(item); });
}

/// Describes the first few items, and says how many more there are.
template <class Items, class Describe = std::identity>
std::string some_of(const Items& items, Describe describe = {}, size_t most = 5) {
  const std::span shown = std::span(items).first(items.size() < most ? items.size() : most);
  return text(join(shown, ", ", describe),
              items.size() > most ? text(" and ", items.size() - most, " more") : "");
}

/// Whether the bytes are valid UTF-8 without the control characters U+0080 to U+009F.
bool is_utf8(std::string_view bytes);

/// Only ASCII letters change, whatever the locale.
std::string lower_case(std::string_view words);

/// "1 sample", "2 samples".
std::string counted(int64_t count, std::string_view noun);

}  // namespace intaglio
