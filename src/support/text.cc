#include "support/text.h"

#include <array>
#include <charconv>
#include <cmath>

namespace intaglio {
namespace {

template <class Number>
std::string shortest_text(Number value) {
  std::array<char, 32> buffer{};
  return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), value).ptr};
}

/// The length of the printable UTF-8 character that `rest` starts with, or 0 (Unicode 15, table 3-7).
size_t printable_character_length(std::string_view rest) {
  const auto byte = [&](size_t i) { return i < rest.size() ? static_cast<unsigned char>(rest[i]) : 0U; };
  const unsigned lead = byte(0);
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7f ? 1 : 0;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const size_t length = 2 + size_t{lead >= 0xe0} + size_t{lead >= 0xf0};
  unsigned low = 0x80;
  unsigned high = 0xbf;
  if (lead == 0xc2 || lead == 0xe0) low = 0xa0;  // C2 80 to C2 9F are control characters
  if (lead == 0xf0) low = 0x90;
  if (lead == 0xed) high = 0x9f;
  if (lead == 0xf4) high = 0x8f;
  if (byte(1) < low || byte(1) > high) return 0;
  for (size_t i = 2; i < length; ++i) {
    if ((byte(i) & 0xc0U) != 0x80) return 0;
  }
  return length;
}

}  // namespace

std::string number_text(float value) { return shortest_text(value); }
std::string number_text(double value) { return shortest_text(value); }

double in_tenths(double value) { return std::nearbyint(value * 10) / 10; }

std::string shape_text(std::span<const int64_t> shape) {
  if (shape.empty()) return "scalar";
  return join(shape, "x", [](int64_t size) { return size < 0 ? "?" : std::to_string(size); });
}

std::string shape_text(const TensorSpec& spec) {
  if (spec.bounded_axes.empty()) return shape_text(spec.shape);
  int64_t axis = 0;
  return join(spec.shape, "x", [&](int64_t size) {
    return text(std::ranges::count(spec.bounded_axes, axis++) > 0 ? "<=" : "", size);
  });
}

std::string printable(std::string_view name) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string result;
  while (!name.empty()) {
    const size_t length = printable_character_length(name);
    const auto byte = static_cast<unsigned char>(name.front());
    result += length > 0 ? text(name.substr(0, length)) : text("\\x", kDigits[byte / 16], kDigits[byte % 16]);
    name.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
}

bool is_utf8(std::string_view bytes) {
  while (!bytes.empty()) {
    const size_t length =
        static_cast<unsigned char>(bytes.front()) < 0x80 ? 1 : printable_character_length(bytes);
    if (length == 0) return false;
    bytes.remove_prefix(length);
  }
  return true;
}

std::string quote(std::string_view name) { return text('\'', printable(name), '\''); }

std::string lower_case(std::string_view words) {
  return join(words, "", [](char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; });
}

std::string counted(int64_t count, std::string_view noun) {
  return text(count, ' ', noun, count == 1 ? "" : "s");
}

}  // namespace intaglio
