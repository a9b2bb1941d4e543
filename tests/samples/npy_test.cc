#include "samples/codecs/npy.h"

#include "encoders.h"
#include "helpers/errors.h"
#include "samples/codecs/npz.h"
#include "samples/codecs/signature.h"
#include "support/characters.h"
#include "support/convert.h"
#include "support/dtype.h"

namespace intaglio {
namespace {

using namespace std::string_literals;

Bytes npy_of(const std::string& header, const std::string& data, char version = 1) {
  const std::string length = text(static_cast<char>(header.size()), std::string(version == 1 ? 1 : 3, '\0'));
  return bytes_of(text("\x93NUMPY", version, '\0', length, header, data));
}

std::string header_of(const std::string& type, const std::string& shape,
                      const std::string& fortran = "False") {
  return text("{'descr': ", type, ", 'fortran_order': ", fortran, ", 'shape': ", shape, ", }\n");
}

auto parsing(const Bytes& file) {
  return [file] { parse_npy(file, "'a.npy'"); };
}

TEST(Npy, WritesWhatNumPyWrites) {
  const std::string header =
      "{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }" + std::string(60, ' ') + '\n';
  EXPECT_EQ(encode_npy(Tensor({2}, std::vector<int16_t>{1, -2})), npy_of(header, "\1\0\xfe\xff"s));
}

TEST(Npy, EveryTypeAndRankComesBack) {
  for (int number = 0; number < kDTypeCount; ++number) {
    const auto dtype = static_cast<DType>(number);
    for (const Tensor& floats : {Tensor({2, 1, 2}, std::vector<float>{0, 1, 2, 100}),
                                 Tensor(Shape{}, std::vector<float>{7}), Tensor(DType::f32, {3, 0})}) {
      const Tensor tensor = convert(floats, dtype);
      EXPECT_EQ(parse_npy(encode_npy(tensor), "a"), dtype == DType::bf16 ? floats : tensor) << name_of(dtype);
    }
  }
}

TEST(Npy, ReadsEachVersionAndAnySpelling) {
  const Tensor expected({1, 2}, std::vector<uint8_t>{1, 2});
  for (const char version : {1, 2, 3}) {
    EXPECT_EQ(parse_npy(npy_of(header_of("'|u1'", "(1, 2)"), "\1\2", version), "a"), expected);
  }
  EXPECT_EQ(parse_npy(npy_of(R"({"shape":(1L,2L,),"fortran_order":False,"descr":"u1"})", "\1\2"), "a"),
            expected);
}

TEST(Npy, ReadsFortranOrderAndBigEndian) {
  std::string data;
  for (char value = 0; value < 12; ++value) data += text('\0', value);
  EXPECT_EQ(parse_npy(npy_of(header_of("'>i2'", "(2, 3, 2)", "True"), data), "a"),
            Tensor({2, 3, 2}, std::vector<int16_t>{0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11}));
}

TEST(Npy, AnyByteButZeroIsTrue) {
  const Tensor tensor = parse_npy(npy_of(header_of("'|b1'", "(2,)"), "\0\xff"s), "a");
  EXPECT_EQ(as_characters(tensor.bytes()), "\0\1"s);
}

TEST(Npy, RefusesWhatIsNotNumbers) {
  EXPECT_THAT(parsing(npy_of(header_of("'|O'", "()"), "")), FailsWith("'a.npy'", "pickled", "numpy.savez"));
  EXPECT_THAT(parsing(npy_of(header_of("[('x', '<f4')]", "(1,)"), "")), FailsWith("structured"));
  EXPECT_THAT(parsing(npy_of(header_of("'<c8'", "(1,)"), "")), FailsWith("complex"));
  EXPECT_THAT(parsing(bytes_of("\x80\x04 and so on")), FailsWith("not a .npy file", "pickle"));
  EXPECT_THAT(parsing({}), FailsWith("empty"));
}

TEST(Npy, DoesNotBelieveTheHeader) {
  EXPECT_THAT(parsing(npy_of(header_of("'<f8'", "(1000000, 1000000)"), "1234")),
              FailsWith("truncated", "but 4 follow"));
  EXPECT_THAT(parsing(npy_of(header_of("'<f8'", "(4294967296, 4294967296)"), "")),
              FailsWith("'a.npy'", "damaged"));
  EXPECT_THAT(parsing(npy_of(header_of("'<f8'", "(-1,)"), "")), FailsWith("damaged"));
  EXPECT_THAT(parsing(npy_of(header_of("'|u1'", "(1,)"), "12")), FailsWith("more than one array"));
  EXPECT_THAT(parsing(npy_of("{'descr': '|u1', 'shape': ()}", "1")), FailsWith("fortran_order"));
  EXPECT_THAT(parsing(npy_of(header_of("'|u1'", "()"), "1", 4)), FailsWith("version 4.0"));
}

TEST(Npy, EveryTruncationIsAnError) {
  const Bytes file = encode_npy(Tensor(DType::f32, {2, 2}));
  for (auto end = file.begin(); end != file.end(); ++end)
    EXPECT_THAT(parsing({file.begin(), end}), FailsWith("'a.npy'"));
}

TEST(Npz, ReadsStoredAndDeflated) {
  Tensor large(DType::f32, {3, 600, 600});
  large.values<float>().back() = 5;
  const Tensor small({2}, std::vector<int64_t>{3, 4});
  for (const bool deflate : {false, true}) {
    const Bytes file = zip_of({{"a/b.npy", encode_npy(large)}, {"图.npy", encode_npy(small)}}, deflate);
    EXPECT_TRUE(parse_npz(file, "a") == (TensorMap{{"a/b", large}, {"图", small}}));
  }
}

TEST(Npz, NamesTheMemberAtFault) {
  const Bytes file = zip_of({{"x.npy", npy_of(header_of("'|O'", "()"), "")}});
  EXPECT_THAT([&] { parse_npz(file, "'a.npz'"); }, FailsWith("'x' in 'a.npz'", "pickled"));
  EXPECT_THAT([&] { parse_npz(encode_npy(Tensor()), "'a.npz'"); }, FailsWith("it is a .npy array"));
}

TEST(Npz, DamageNeverChangesTheValues) {
  const Tensor array({3}, std::vector<float>{1, 2, 3});
  for (const bool deflate : {false, true}) {
    const Bytes file = zip_of({{"x.npy", encode_npy(array)}}, deflate);
    for (size_t i = 0; i < file.size(); ++i) {
      EXPECT_THAT([&] { parse_npz(std::span(file).first(i), "'a.npz'"); }, FailsWith("'a.npz'"));
      Bytes damaged = file;
      damaged[i] ^= std::byte{0x81};
      try {
        for (const auto& [name, tensor] : parse_npz(damaged, "'a.npz'"))
          EXPECT_EQ(tensor, array) << "byte " << i;
      } catch (const Error& error) {
        EXPECT_THAT(error.what(), testing::HasSubstr("'a.npz'"));
      }
    }
  }
}

}  // namespace
}  // namespace intaglio
