#pragma once

#include "intaglio/tensor.hpp"

namespace intaglio {

enum class Space : uint8_t {
  arena,
  constants,
  input,
  output,
  lengths,  ///< One int64 for each bounded dimension; those of the inputs come first.
};

/// Elements in memory. Slices, transposes and the parts of a Concat are views, and need no step.
struct View {
  Space space = Space::arena;
  /// The index of the input or output, for a view into one of those.
  uint32_t index = 0;
  /// In bytes.
  int64_t offset = 0;
  DType dtype = DType::f32;
  Shape shape;
  /// In elements; 0 repeats an element.
  Shape strides;

  /// For each axis, the index of its length in `Space::lengths`, where `shape` is then only a capacity; or -1
  /// for a static axis. Empty if no axis is bounded.
  Shape lengths;

  // These are empty but in a program that has sizes (sizes.h).
  /// For each axis, the slots of the sizes that its stride is multiplied by.
  std::vector<Shape> stride_factors;
  /// Each adds to the offset: a number of bytes, times the sizes whose slots follow it.
  std::vector<Shape> offset_terms;

  [[nodiscard]] bool is_bounded(size_t axis) const { return !lengths.empty() && lengths[axis] >= 0; }
  bool operator==(const View&) const = default;
};

/// The bytes from a view's first element to the end of its last. Throws if that overflows.
int64_t extent_of(const View& view);

/// Throws unless the view has an axis and its last axis is contiguous.
void require_rows(const View& view);
void require_float_rows(std::initializer_list<const View*> views);
/// Throws for the floats that are only stored, such as float16.
void require_computable(const View& view);
/// Throws unless each element of `listed` has an index, which names an element of `indexed` along `axis`.
void require_index_for_each(const View& listed, const View& indices, const View& indexed, int64_t axis);
void require_scalar(const View& view, DType dtype);
/// Throws unless the two shapes differ at most in `axis`.
void require_same_but(const View& a, const View& b, int64_t axis);

}  // namespace intaglio
