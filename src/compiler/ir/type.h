#pragma once

#include <vector>

#include "intaglio/tensor.hpp"
#include "support/fail.h"

namespace intaglio {

struct Node;

/// One dimension. A bounded one has a capacity that is fixed at compile time, and a length for each run.
struct Dim {
  int64_t size = 1;
  /// An int64 scalar from 0 to `size`, or null for a static dimension.
  Node* length = nullptr;

  bool operator==(const Dim&) const = default;
};

class Type {
 public:
  Type() = default;
  Type(DType element_type, Shape shape)
      : dtype(element_type), shape_(std::move(shape)), lengths_(shape_.size()) {}
  static Type of(DType dtype, const std::vector<Dim>& dims) {
    Type type(dtype, {});
    for (const Dim& dim : dims) {
      type.shape_.push_back(dim.size);
      type.lengths_.push_back(dim.length);
    }
    return type;
  }

  /// A bounded dimension appears with its capacity.
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] int64_t rank() const { return std::ssize(shape_); }
  /// Importers pass on inputs of whatever rank a file gives them, so a missing axis is the model's fault.
  void require_axis(int64_t axis) const {
    require(axis >= 0 && axis < rank(), "a tensor of shape ", shape_, " has too few axes");
  }
  [[nodiscard]] Dim dim(int64_t axis) const {
    require_axis(axis);
    return {shape_[axis], lengths_[axis]};
  }
  [[nodiscard]] std::vector<Dim> dims() const {
    std::vector<Dim> result(rank());
    for (int64_t axis = 0; axis < rank(); ++axis) result[axis] = dim(axis);
    return result;
  }
  [[nodiscard]] bool is_static() const { return std::ranges::count(lengths_, nullptr) == rank(); }

  [[nodiscard]] Shape bounded_axes() const {
    Shape axes;
    for (int64_t axis = 0; axis < rank(); ++axis) {
      if (lengths_[axis] != nullptr) axes.push_back(axis);
    }
    return axes;
  }

  [[nodiscard]] Type with(DType other) const {
    Type type = *this;
    type.dtype = other;
    return type;
  }
  [[nodiscard]] Type with(int64_t axis, Dim dim) const {
    require_axis(axis);
    Type type = *this;
    type.shape_[axis] = dim.size;
    type.lengths_[axis] = dim.length;
    return type;
  }

  bool operator==(const Type&) const = default;

  DType dtype = DType::f32;

 private:
  Shape shape_;
  std::vector<Node*> lengths_;
};

}  // namespace intaglio
