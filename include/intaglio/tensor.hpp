#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace intaglio {

/// Element types. The numbers are stored in .itg files and shared with the C API.
/// Those after `boolean` are only read and written; computation converts them first.
enum class DType : uint8_t { f32, i64, i32, i16, u16, i8, u8, boolean, f16, bf16, f64, u32, u64 };

/// NumPy's name for the type, such as "float32".
std::string_view name_of(DType dtype);
int64_t size_of(DType dtype);

template <class T>
consteval DType dtype_of() {
  if (std::is_same_v<T, float>) return DType::f32;
  if (std::is_same_v<T, int64_t>) return DType::i64;
  if (std::is_same_v<T, int32_t>) return DType::i32;
  if (std::is_same_v<T, int16_t>) return DType::i16;
  if (std::is_same_v<T, uint16_t>) return DType::u16;
  if (std::is_same_v<T, int8_t>) return DType::i8;
  if (std::is_same_v<T, uint8_t>) return DType::u8;
  if (std::is_same_v<T, bool>) return DType::boolean;
  if (std::is_same_v<T, double>) return DType::f64;
  if (std::is_same_v<T, uint32_t>) return DType::u32;
  if (std::is_same_v<T, uint64_t>) return DType::u64;
  throw "not an element type";  // stops the compilation
}

using Shape = std::vector<int64_t>;

/// The number of elements. Throws if a dimension is negative or the tensor is beyond any memory.
int64_t element_count(std::span<const int64_t> shape);

/// A dense, row-major array that owns its elements.
class Tensor {
 public:
  Tensor() : shape_{0} {}
  /// Filled with zeros.
  Tensor(DType dtype, Shape shape);
  /// A copy of `bytes`, which must be exactly the tensor's size.
  Tensor(DType dtype, Shape shape, std::span<const std::byte> bytes);
  template <class T>
  Tensor(Shape shape, const std::vector<T>& values)
      : Tensor(dtype_of<T>(), std::move(shape), std::as_bytes(std::span(values))) {}

  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] int64_t size() const { return std::ssize(bytes_) / size_of(dtype_); }

  [[nodiscard]] std::span<std::byte> bytes() { return bytes_; }
  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }

  /// The elements. Throws unless T is the tensor's type.
  template <class T>
  [[nodiscard]] std::span<T> values() {
    expect_dtype(dtype_of<T>());
    return {reinterpret_cast<T*>(bytes_.data()), bytes_.size() / sizeof(T)};
  }
  template <class T>
  [[nodiscard]] std::span<const T> values() const {
    expect_dtype(dtype_of<T>());
    return {reinterpret_cast<const T*>(bytes_.data()), bytes_.size() / sizeof(T)};
  }

  /// Gives the same elements another shape of the same size.
  void reshape(Shape shape);

  /// True for the same type, shape and bytes.
  bool operator==(const Tensor&) const = default;

 private:
  void expect_dtype(DType dtype) const;

  DType dtype_ = DType::f32;
  Shape shape_;
  std::vector<std::byte> bytes_;
};

/// A model's inputs or outputs, by name.
using TensorMap = std::map<std::string, Tensor>;

/// One input or output of a model.
struct TensorSpec {
  std::string name;
  DType dtype = DType::f32;
  /// A bounded axis is given by its capacity.
  Shape shape;
  /// In ascending order: the axes whose length varies from run to run, from 0 to their capacity.
  Shape bounded_axes;
  /// The scale, or 0 unless the tensor is a quantized ONNX float: value = (code - zero_point) * step.
  float step = 0;
  int32_t zero_point = 0;
  /// The model author's description of the tensor. Intaglio only carries it.
  std::string annotation;
  /// Empty unless this is an input whose height or width is bounded. Each such axis then has a number, whose
  /// multiples suit the model. The other axes have 0.
  Shape multiples;

  /// Whether a tensor of this shape can be the input or output.
  [[nodiscard]] bool admits(std::span<const int64_t> lengths) const;

  bool operator==(const TensorSpec&) const = default;
};

inline int64_t byte_size(const TensorSpec& spec) { return element_count(spec.shape) * size_of(spec.dtype); }

}  // namespace intaglio
