#include "frontends/onnx/read_tensor.h"

#include <charconv>
#include <fstream>
#include <numeric>

#include "support/convert.h"
#include "support/fail.h"
#include "support/shape.h"

namespace intaglio::onnx {
namespace {

namespace fs = std::filesystem;

int64_t whole_number(const std::string& digits) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  require(error == std::errc() && end == digits.data() + digits.size() && value >= 0, quote(digits),
          " is not an offset or a length");
  return value;
}

SourceTensor read_external(const wire::TensorProto& proto, const TensorSpec& spec, const Folder& folder) {
  std::map<std::string, std::string> entries = {{"offset", "0"}};
  for (const auto& entry : proto.external_data()) entries[entry.key()] = entry.value();
  const fs::path location = fs::path(entries["location"]).lexically_normal();
  require(folder.has_value(), "its data is in the side file ", quote(location),
          ". Give the model's path, or load the model together with its external data");
  require(!location.empty() && location.is_relative() && *location.begin() != "..",
          "its data is said to be in ", quote(location),
          ", outside the model's folder. Save the model again with its data beside it");

  const fs::path path = *folder / location;
  const int64_t offset = whole_number(entries["offset"]);
  const int64_t length = byte_size(spec);
  require(!entries.contains("length") || whole_number(entries["length"]) == length,
          "its side file entry is not ", length, " bytes long");
  std::error_code error;
  const auto size = static_cast<int64_t>(fs::file_size(path, error));
  if (error)
    fail(ErrorKind::io, "cannot read its side file ", quote(path), ": ", error.message(),
         ". Keep that file beside the model");
  require(length <= size - offset, "its side file ", quote(path), " has ", size, " bytes, too few for ",
          length, " at offset ", offset, ". Copy that file again");

  Tensor tensor(spec.dtype, spec.shape);
  std::ifstream file(path, std::ios::binary);
  if (!file.seekg(offset).read(reinterpret_cast<char*>(tensor.bytes().data()), length)) {
    fail(ErrorKind::io, "cannot read its side file ", quote(path), ". Check its permissions");
  }
  // Constructing a tensor from bytes turns every nonzero boolean into 1.
  if (spec.dtype == DType::boolean) tensor = Tensor(spec.dtype, spec.shape, tensor.bytes());
  return {.value = std::move(tensor), .side_files = {path}};
}

/// Reads the typed fields. ONNX stores narrow types in the wider fields, one element in each entry.
Tensor read_fields(const wire::TensorProto& proto, const TensorSpec& spec) {
  const auto from = [&]<class T>(const google::protobuf::RepeatedField<T>& field) {
    return Tensor(spec.shape, std::vector<T>(field.begin(), field.end()));
  };
  switch (spec.dtype) {
    case DType::f32: return from(proto.float_data());
    case DType::f64: return from(proto.double_data());
    case DType::i64: return from(proto.int64_data());
    case DType::u32:
    case DType::u64: return convert(from(proto.uint64_data()), spec.dtype);
    case DType::f16:
    case DType::bf16: return {spec.dtype, spec.shape, convert(from(proto.int32_data()), DType::u16).bytes()};
    default: return convert(from(proto.int32_data()), spec.dtype);
  }
}

SourceTensor read_as(const wire::TensorProto& proto, const TensorSpec& spec, const Folder& folder) {
  if (proto.data_location() == wire::TensorProto::EXTERNAL) return read_external(proto, spec, folder);
  if (proto.raw_data().empty()) return {read_fields(proto, spec)};
  return {Tensor(spec.dtype, spec.shape, std::as_bytes(std::span(proto.raw_data())))};
}

/// Each byte holds two integers, the first in its low bits.
SourceTensor read_nibbles(const wire::TensorProto& proto, const Shape& shape, const Folder& folder) {
  const bool is_signed = proto.data_type() == wire::TensorProto::INT4;
  const int64_t count = element_count(shape);
  SourceTensor tensor = read_as(proto, {proto.name(), DType::u8, {ceil_div(count, 2)}}, folder);
  const Tensor pairs = std::exchange(tensor.value, Tensor(is_signed ? DType::i8 : DType::u8, shape));
  for (int64_t i = 0; i < count; ++i) {
    const int nibble = pairs.values<uint8_t>()[i / 2] >> (i % 2 * 4) & 15;
    tensor.value.bytes()[i] = static_cast<std::byte>(is_signed && nibble >= 8 ? nibble - 16 : nibble);
  }
  tensor.is_widened = true;
  tensor.problem = text("the tensor ", quote(proto.name()), " is ", onnx_type_name(proto.data_type()),
                        ", which only weights behind a DequantizeLinear may be. Quantize the rest to 8 bits");
  return tensor;
}

}  // namespace

std::string onnx_type_name(int64_t number) {
  if (!std::in_range<int>(number) || !wire::TensorProto::DataType_IsValid(static_cast<int>(number)))
    return "a type that is newer than Intaglio";
  return wire::TensorProto::DataType_Name(static_cast<wire::TensorProto::DataType>(number));
}

std::optional<DType> dtype_from_onnx(int64_t number) {
  switch (number) {
    using Proto = wire::TensorProto;
    case Proto::FLOAT: return DType::f32;
    case Proto::UINT8: return DType::u8;
    case Proto::INT8: return DType::i8;
    case Proto::UINT16: return DType::u16;
    case Proto::INT16: return DType::i16;
    case Proto::INT32: return DType::i32;
    case Proto::INT64: return DType::i64;
    case Proto::BOOL: return DType::boolean;
    case Proto::FLOAT16: return DType::f16;
    case Proto::DOUBLE: return DType::f64;
    case Proto::UINT32: return DType::u32;
    case Proto::UINT64: return DType::u64;
    case Proto::BFLOAT16: return DType::bf16;
    default: return std::nullopt;
  }
}

SourceTensor read_tensor(const wire::TensorProto& proto, const Folder& folder) {
  const int64_t type = proto.data_type();
  const Shape shape(proto.dims().begin(), proto.dims().end());
  return with_context(text("the tensor ", quote(proto.name())), [&]() -> SourceTensor {
    if (const std::optional dtype = dtype_from_onnx(type))
      return read_as(proto, {proto.name(), *dtype, shape}, folder);
    if (type == wire::TensorProto::INT4 || type == wire::TensorProto::UINT4)
      return read_nibbles(proto, shape, folder);
    return {.problem =
                text("the tensor ", quote(proto.name()), " is ", onnx_type_name(type),
                     ", which is not supported. Export it as a float or an integer of 8 bits or more")};
  });
}

SourceTensor read_tensor(const wire::SparseTensorProto& proto, const Folder& folder) {
  SourceTensor values = read_tensor(proto.values(), folder);
  if (!values.problem.empty()) return {.problem = values.problem};
  Tensor dense(values.value.dtype(), {proto.dims().begin(), proto.dims().end()});
  const SourceTensor places = read_tensor(proto.indices(), folder);
  const Tensor& indices = places.value;
  const Shape coordinates = to_vector<int64_t>(indices);
  const Shape strides = indices.shape().size() == 2 ? dense_strides(dense.shape()) : Shape{1};
  require(std::ssize(coordinates) == values.value.size() * std::ssize(strides) &&
              std::ranges::all_of(coordinates, [&](int64_t c) { return c >= 0 && c < dense.size(); }),
          "a sparse tensor's indices do not fit it");
  const int64_t bytes = size_of(dense.dtype());
  for (int64_t i = 0; i < values.value.size(); ++i) {
    const int64_t place = std::inner_product(strides.begin(), strides.end(),
                                             coordinates.begin() + i * std::ssize(strides), int64_t{0});
    require(place < dense.size(), "a sparse tensor's indices do not fit it");
    std::ranges::copy(values.value.bytes().subspan(i * bytes, bytes), dense.bytes().begin() + place * bytes);
  }
  std::ranges::copy(places.side_files, std::back_inserter(values.side_files));
  return {.value = std::move(dense), .side_files = std::move(values.side_files)};
}

}  // namespace intaglio::onnx
