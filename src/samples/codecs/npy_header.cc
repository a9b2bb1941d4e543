#include "samples/codecs/npy_header.h"

#include <array>
#include <charconv>
#include <set>

#include "support/fail.h"

namespace intaglio {
namespace {

constexpr size_t kMostDimensions = 64;  // NumPy's own limit

struct TypeCode {
  std::string_view code;
  DType dtype;
};

constexpr std::array<TypeCode, 12> kTypeCodes = {{
    {"b1", DType::boolean},
    {"i1", DType::i8},
    {"i2", DType::i16},
    {"i4", DType::i32},
    {"i8", DType::i64},
    {"u1", DType::u8},
    {"u2", DType::u16},
    {"u4", DType::u32},
    {"u8", DType::u64},
    {"f2", DType::f16},
    {"f4", DType::f32},
    {"f8", DType::f64},
}};

[[noreturn]] void refuse_type(std::string_view code, const std::string& origin) {
  if (code.starts_with('O')) {
    fail(ErrorKind::invalid_argument, origin,
         " holds pickled Python objects, which are never loaded. Save an array of numbers with "
         "numpy.save, or a dictionary of them with numpy.savez(file, **arrays).");
  }
  std::string_view kind = "elements";
  if (code.starts_with('c')) kind = "complex numbers";
  if (code.starts_with('U') || code.starts_with('S')) kind = "text";
  if (code.starts_with('M') || code.starts_with('m')) kind = "dates or times";
  if (code.starts_with('V')) kind = "untyped bytes (perhaps bfloat16)";
  fail(ErrorKind::invalid_argument, origin, " holds ", kind, " of NumPy's type ", quote(code),
       ". Save booleans, integers or floats of up to 64 bits, for example with array.astype('float32').");
}

class HeaderParser {
 public:
  HeaderParser(std::string_view dictionary, const std::string& origin) : rest_(dictionary), origin_(origin) {}

  NpyHeader parse() {
    std::set<std::string_view> keys;
    expect("{");
    parse_list("}", [&] {
      const std::string_view key = parse_string();
      expect(":");
      parse_value_of(key);
      keys.insert(key);
    });
    if (keys.size() != 3) damaged("the keys 'descr', 'fortran_order' and 'shape'");
    skip_spaces();
    if (!rest_.empty()) damaged("nothing after the dictionary");
    return header_;
  }

 private:
  void parse_value_of(std::string_view key) {
    if (key == "descr") {
      parse_type();
    } else if (key == "fortran_order") {
      header_.fortran_order = accept("True");
      if (!header_.fortran_order) expect("False");
    } else if (key == "shape") {
      header_.shape.clear();
      expect("(");
      parse_list(")", [&] { parse_dimension(); });
    } else {
      damaged(text("no key ", quote(key.substr(0, 40))));
    }
  }

  void parse_type() {
    if (accept("[")) {
      fail(ErrorKind::invalid_argument, origin_,
           " holds a structured array. Save each field as an array of its own, with numpy.savez.");
    }
    std::string_view code = parse_string();
    header_.big_endian = code.starts_with('>');
    if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
    const auto* found = std::ranges::find(kTypeCodes, code, &TypeCode::code);
    if (found == kTypeCodes.end()) refuse_type(code.substr(0, 40), origin_);
    header_.dtype = found->dtype;
  }

  void parse_dimension() {
    if (header_.shape.size() == kMostDimensions) damaged(text("at most ", kMostDimensions, " dimensions"));
    skip_spaces();
    int64_t size = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), size);
    if (error != std::errc{} || size < 0) damaged("the size of a dimension");
    rest_.remove_prefix(end - rest_.data());
    accept("L");  // Python 2 wrote this suffix on long integers
    header_.shape.push_back(size);
  }

  std::string_view parse_string() {
    skip_spaces();
    const bool opens = rest_.starts_with('\'') || rest_.starts_with('"');
    const size_t end = opens ? rest_.find(rest_.front(), 1) : std::string_view::npos;
    if (end == std::string_view::npos) damaged("a string");
    const std::string_view content = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return content;
  }

  /// Parses items that are separated by commas, with an optional comma after the last.
  void parse_list(std::string_view closer, auto parse_item) {
    while (!accept(closer)) {
      parse_item();
      if (!accept(",")) return expect(closer);
    }
  }

  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool accept(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) damaged(quote(token));
  }

  [[noreturn]] void damaged(std::string_view expected) const {
    fail(ErrorKind::invalid_argument, origin_, " has a damaged header: expected ", expected,
         ". Save it again with numpy.save.");
  }

  std::string_view rest_;
  const std::string& origin_;
  NpyHeader header_;
};

}  // namespace

NpyHeader parse_npy_header(std::string_view dictionary, const std::string& origin) {
  return HeaderParser(dictionary, origin).parse();
}

std::string npy_header_text(DType dtype, const Shape& shape) {
  const auto* found = std::ranges::find(kTypeCodes, dtype, &TypeCode::dtype);
  ensure(found != kTypeCodes.end(), "NumPy has no ", dtype);
  return text("{'descr': '", size_of(dtype) == 1 ? '|' : '<', found->code,
              "', 'fortran_order': False, 'shape': (", join(shape, ", "), shape.size() == 1 ? "," : "",
              "), }");
}

}  // namespace intaglio
