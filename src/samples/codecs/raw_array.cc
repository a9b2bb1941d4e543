#include "samples/codecs/raw_array.h"

#include "samples/codecs/signature.h"
#include "support/fail.h"

namespace intaglio {
namespace {

std::string likely_cause(std::span<const std::byte> bytes, const TensorSpec& input, DType expected) {
  const int64_t size = std::ssize(bytes);
  const int64_t count = element_count(input.shape);
  if (size == 0) return "The file is empty; write it again.";
  if (const std::string remark = actual_format_remark(bytes); !remark.empty())
    return text("It is no raw array", remark, ". Convert it to JPEG, PNG or .npy.");
  for (const DType other : {DType::f32, DType::u8, DType::f64, DType::f16}) {
    if (size != count * size_of(other)) continue;
    return text(
        "Its size is that of ", other, ". Save it as ", expected,
        other == DType::f64 || other == DType::f16 ? "." : text(", or set cal_data_type to ", other, "."));
  }
  const int64_t wanted = count * size_of(expected);
  if (wanted > 0 && size % wanted == 0)
    return text("It seems to hold ", size / wanted, " samples. Put each in a file of its own.");
  if (!input.shape.empty() && size * input.shape[0] == wanted)
    return text("It seems to hold one of the ", input.shape[0],
                " entries of the first dimension. That is no batch: a sample holds them all.");
  if (2 * size == count)
    return "Its size is that of nv12. Samples are in the colours and layout that the model was trained on.";
  return "It was probably made for another input or another size. Check the order of the folders, and the "
         "size that it was resized to.";
}

}  // namespace

Tensor parse_raw(std::span<const std::byte> bytes, const TensorSpec& input, std::optional<DType> dtype,
                 const std::string& origin) {
  const int64_t count = element_count(input.shape);
  for (const DType candidate :
       dtype ? std::vector{*dtype} : std::vector{input.dtype, DType::f32, DType::u8}) {
    if (std::ssize(bytes) == count * size_of(candidate)) return {candidate, input.shape, bytes};
  }
  const DType expected = dtype.value_or(input.dtype);
  fail(ErrorKind::invalid_argument, "input ", quote(input.name), " in ", origin, " has ", bytes.size(),
       " bytes, but the model expects ", input.shape, ", which is ", count * size_of(expected), " bytes of ",
       expected, ". ", likely_cause(bytes, input, expected));
}

}  // namespace intaglio
