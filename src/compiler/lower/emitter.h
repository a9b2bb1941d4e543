#pragma once

#include <optional>

#include "compiler/lower/length_slots.h"

namespace intaglio::lower {

/// A program, and the constants that its views point into.
struct Lowered {
  Program program;
  std::vector<std::byte> constants;
};

/// What users call the precision of a step that reads this type: "int8", "int16" or "float".
std::string precision_name(DType dtype);

/// Collects steps, and keeps track of where each value is.
///
/// Until `finish`, the `index` of a view into the arena is the number of a buffer that has no address yet.
class Emitter {
 public:
  explicit Emitter(const Graph& graph);

  /// Where the value is. This may store a constant, or emit a copy that was put off.
  View view(const Node* value);
  /// As `view`, with the last axis contiguous. It copies the value if it must, once.
  View rows(const Node* value);
  void define(const Node& value, View view);
  /// Defines the value as the elements of `view` in row-major order, whatever the view's shape. If no strides
  /// can give the value's own shape, a copy is made, but only once a reader or a wish needs it.
  void define_elements(const Node& value, const View& view);
  /// The value's elements in row-major order. The view may have another shape, if that spares a copy.
  View elements(const Node* value);

  /// The view with the lengths of `type`.
  [[nodiscard]] View with_lengths(View view, const Type& type) const;
  /// A view that has only the shape and the lengths of `type`.
  [[nodiscard]] View outline(const Type& type) const { return with_lengths({.shape = type.shape()}, type); }
  /// With the shape and the lengths of `like`, if any strides can give those.
  [[nodiscard]] std::optional<View> reshaped(const View& view, const View& like) const;
  /// Repeats axes of size 1, to the shape of `type`.
  [[nodiscard]] View spread(const View& view, const Type& type) const;
  /// Starts this much further along the axis.
  View advanced(const View& view, int64_t axis, Dim count);
  LengthSlots& slots() { return slots_; }
  /// Whether all its lengths are known before a run, so that the caller's buffer can hold it in place.
  [[nodiscard]] bool is_foreseen(const Type& type) const;
  /// Where a run looks for the value, if it is the length of a bounded dimension.
  [[nodiscard]] std::optional<View> length_slot(const Node& value) const;

  /// The caller's buffer for one of the graph's inputs.
  [[nodiscard]] View input(size_t index) const;
  /// The caller's buffer for one of the graph's outputs.
  [[nodiscard]] View output(size_t index) const;
  /// New memory in the arena.
  View buffer(DType dtype, const View& like);
  View buffer(const Type& type) { return buffer(type.dtype, outline(type)); }
  View constant(const Tensor& tensor);
  /// The whole constant, for a kernel that reads it when the model is loaded. `view` may leave out repeats.
  View dense_constant(const Node* value);

  /// Asks that the value be computed straight into `place`, which saves a copy later. The first wish counts.
  void wish(const Node& value, View place);
  [[nodiscard]] const std::optional<View>& wish_for(const Node& value) const { return wishes_[value.id]; }
  /// Defines the value where a kernel can write it: as wished, or else in a new buffer.
  View destination(const Node& value);

  /// The result is valid until the next step is added. `op` is the step's display name, by default its kind.
  Step& emit(const Node& node, StepKind kind, std::vector<View> inputs, View output,
             std::string_view op = {});
  /// Emits nothing if the two views are the same memory.
  void copy(const Node& node, const View& from, const View& to, std::string_view op = "copy");
  /// A dense copy in a new buffer.
  View copy_of(const Node& node, const View& view);

  /// Plans the arena, and gives each buffer its address.
  Lowered finish();

 private:
  void copy_elements(const Node& value, const View& view);

  Lowered result_;
  std::vector<std::optional<View>> views_;
  std::vector<std::optional<View>> wishes_;
  /// The elements of the values whose copy is put off, by node id.
  std::map<size_t, View> elements_;
  std::vector<int64_t> buffer_bytes_;
  std::map<size_t, View> dense_constants_;
  /// The offset of each constant by its size and hash, so that equal constants are stored once.
  std::map<std::pair<size_t, size_t>, int64_t> constant_offsets_;
  LengthSlots slots_;
};

}  // namespace intaglio::lower
