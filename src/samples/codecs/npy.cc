#include "samples/codecs/npy.h"

#include <bit>

#include "samples/codecs/npy_header.h"
#include "samples/codecs/signature.h"
#include "support/characters.h"
#include "support/convert.h"
#include "support/fail.h"

namespace intaglio {
namespace {

static_assert(std::endian::native == std::endian::little);

/// Removes the first `count` bytes from `rest`, and returns them.
std::span<const std::byte> take(std::span<const std::byte>& rest, size_t count, const std::string& origin) {
  if (count > rest.size()) {
    fail(ErrorKind::invalid_argument, origin,
         " is truncated: it ends inside its header. Copy or save it again.");
  }
  const auto taken = rest.first(count);
  rest = rest.subspan(count);
  return taken;
}

NpyHeader take_header(std::span<const std::byte>& rest, const std::string& origin) {
  if (!as_characters(rest).starts_with(kNpySignature)) {
    fail(ErrorKind::invalid_argument, origin, " is not a .npy file", actual_format_remark(rest),
         ". Save the array with numpy.save, which records its type and shape.");
  }
  const auto version = take(rest, kNpySignature.size() + 2, origin).last(2);
  const int major = std::to_integer<int>(version[0]);
  const int minor = std::to_integer<int>(version[1]);
  if (major < 1 || major > 3 || minor != 0) {
    fail(ErrorKind::invalid_argument, origin, " has .npy format version ", major, ".", minor,
         ", but only 1.0, 2.0 and 3.0 are known. Save it again with numpy.save.");
  }
  uint32_t length = 0;
  std::ranges::copy(take(rest, major == 1 ? 2 : 4, origin), reinterpret_cast<std::byte*>(&length));
  return parse_npy_header(as_characters(take(rest, length, origin)), origin);
}

void check_data_size(const NpyHeader& header, int64_t present, const std::string& origin) {
  int64_t needed = 0;
  try {
    needed = element_count(header.shape) * size_of(header.dtype);
  } catch (const Error& error) {
    fail(ErrorKind::invalid_argument, origin, " has a damaged header: ", error.what(),
         ". Save it again with numpy.save.");
  }
  if (present == needed) return;
  // numpy.load would ignore the surplus, and with it every array after the first.
  const bool truncated = present < needed;
  fail(ErrorKind::invalid_argument, origin, truncated ? " is truncated" : " holds more than one array",
       ": its ", header.dtype, " array of shape ", header.shape, " takes ", counted(needed, "byte"), ", but ",
       present, " follow the header. ", truncated ? "Copy or save it again." : "Save one array to a file.");
}

Tensor from_fortran_order(const NpyHeader& header, std::span<const std::byte> data) {
  const Shape& shape = header.shape;
  const int64_t element_size = size_of(header.dtype);
  Shape strides(shape.size(), element_size);
  for (size_t axis = 1; axis < shape.size(); ++axis) strides[axis] = strides[axis - 1] * shape[axis - 1];

  Tensor tensor(header.dtype, shape);
  Shape position(shape.size());
  int64_t source = 0;
  for (int64_t target = 0; target < std::ssize(data); target += element_size) {
    std::copy_n(&data[source], element_size, &tensor.bytes()[target]);
    for (size_t axis = shape.size(); axis-- > 0;) {
      source += strides[axis];
      if (++position[axis] < shape[axis]) break;
      source -= strides[axis] * shape[axis];
      position[axis] = 0;
    }
  }
  // Any nonzero byte is true to NumPy, while C++ allows only 1.
  if (header.dtype == DType::boolean) {
    for (std::byte& value : tensor.bytes()) value = std::min(value, std::byte{1});
  }
  return tensor;
}

void swap_byte_order(Tensor& tensor) {
  const int64_t element_size = size_of(tensor.dtype());
  for (int64_t i = 0; i < tensor.size(); ++i) {
    std::ranges::reverse(tensor.bytes().subspan(i * element_size, element_size));
  }
}

}  // namespace

Tensor parse_npy(std::span<const std::byte> bytes, const std::string& origin) {
  const NpyHeader header = take_header(bytes, origin);
  check_data_size(header, std::ssize(bytes), origin);
  Tensor tensor =
      header.fortran_order ? from_fortran_order(header, bytes) : Tensor(header.dtype, header.shape, bytes);
  if (header.big_endian) swap_byte_order(tensor);
  return tensor;
}

std::vector<std::byte> encode_npy(const Tensor& tensor) {
  if (tensor.dtype() == DType::bf16) return encode_npy(convert(tensor, DType::f32));

  constexpr size_t kAlignment = 64;
  constexpr size_t kPreambleSize = kNpySignature.size() + 4;  // the version and the header's length follow
  std::string header = npy_header_text(tensor.dtype(), tensor.shape());
  header.append(kAlignment - 1 - (kPreambleSize + header.size()) % kAlignment, ' ');
  header += '\n';
  ensure(header.size() <= UINT16_MAX, "a tensor of rank ", tensor.shape().size(), " cannot be saved");
  const std::string start = text(kNpySignature, '\1', '\0', static_cast<char>(header.size() % 256),
                                 static_cast<char>(header.size() / 256), header);

  std::vector<std::byte> bytes(start.size() + tensor.bytes().size());
  std::ranges::copy(tensor.bytes(), std::ranges::copy(std::as_bytes(std::span(start)), bytes.begin()).out);
  return bytes;
}

}  // namespace intaglio
