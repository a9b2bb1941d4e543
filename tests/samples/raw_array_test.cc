#include "samples/codecs/raw_array.h"

#include "encoders.h"
#include "helpers/errors.h"

namespace intaglio {
namespace {

using namespace std::string_literals;

TEST(RawArray, AnyByteButZeroIsTrue) {
  const TensorSpec mask{"mask", DType::boolean, {4}};
  const Tensor found = parse_raw(bytes_of("\0\1\2\xff"s), mask, std::nullopt, "'mask.bin'");
  EXPECT_EQ(found, Tensor(DType::boolean, {4}, bytes_of("\0\1\1\1"s)));
}

}  // namespace
}  // namespace intaglio
