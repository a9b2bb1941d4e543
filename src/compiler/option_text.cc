#include "compiler/option_text.h"

#include <charconv>

#include "base/fail.h"

namespace intaglio {
namespace {

/// `names` are in the order of the enum.
template <class Enum>
Enum parse_choice(std::string_view word, std::string_view option,
                  std::initializer_list<std::string_view> names) {
  std::string lower(word);
  std::ranges::transform(lower, lower.begin(),
                         [](char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; });
  const auto* found = std::ranges::find(names, lower);
  if (found == names.end())
    fail(ErrorKind::invalid_argument, option, " is ", quote(word), ". Choose from: ", join(names, ", "), ".");
  return static_cast<Enum>(found - names.begin());
}

/// Empty if a part is missing or is not a number.
template <class Number>
std::vector<Number> parse_list(std::string_view words, std::string_view separators) {
  const auto skip = [&](std::string_view characters) {
    words.remove_prefix(std::min(words.find_first_not_of(characters), words.size()));
  };
  skip(" [(");
  words = words.substr(0, words.find_last_not_of(" ])") + 1);
  std::vector<Number> numbers;
  while (true) {
    const auto [end, error] =
        std::from_chars(words.data(), words.data() + words.size(), numbers.emplace_back());
    if (error != std::errc()) return {};
    words.remove_prefix(end - words.data());
    if (words.empty()) return numbers;
    const bool spaced = words.starts_with(' ');
    skip(" ");
    const bool separated = separators.find(words.front()) != std::string_view::npos;
    if (!spaced && !separated) return {};
    words.remove_prefix(separated ? 1 : 0);
    skip(" ");
  }
}

}  // namespace

Precision parse_precision(std::string_view word) {
  return parse_choice<Precision>(word, "precision", {"auto", "int8", "int16", "float"});
}
ColorOrder parse_color(std::string_view word) {
  return parse_choice<ColorOrder>(word, "color", {"rgb", "bgr"});
}
ResizeMode parse_resize(std::string_view word) {
  return parse_choice<ResizeMode>(word, "resize", {"stretch", "letterbox"});
}

std::vector<float> parse_numbers(std::string_view words, std::string_view option) {
  std::vector<float> numbers = parse_list<float>(words, ",");
  if (numbers.empty()) {
    fail(ErrorKind::invalid_argument, option, " is ", quote(words),
         ". Give one number, or one for each channel: 123.7,116.3,103.5.");
  }
  return numbers;
}

InputShape parse_shape(std::string_view words) {
  if (words == "scalar") return {};
  InputShape result;
  std::string sizes(words);
  for (size_t mark = sizes.find("<="); mark != std::string::npos; mark = sizes.find("<=")) {
    result.bounded_axes.push_back(std::ssize(parse_list<int64_t>(sizes.substr(0, mark) + "1", "xX,")) - 1);
    sizes.erase(mark, 2);
  }
  result.shape = parse_list<int64_t>(sizes, "xX,");
  if (result.shape.empty()) {
    fail(ErrorKind::invalid_argument, quote(words),
         " is not a shape. Write whole numbers, as in 1x3x320x320, or <=40000x4 for a length that varies.");
  }
  return result;
}

}  // namespace intaglio
