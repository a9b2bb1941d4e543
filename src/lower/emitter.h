#pragma once

#include <optional>

#include "format/program.h"
#include "ir/graph.h"

namespace intaglio::lower {

/// A program, and the constants that its views point into.
struct Lowered {
  Program program;
  std::vector<std::byte> constants;
};

using Parameters = std::map<std::string, Shape>;

/// What users call the precision of a step that reads this type: "int8", "int16" or "float".
std::string precision_name(DType dtype);

/// Collects steps, and keeps track of where each value is.
///
/// Until `finish`, the `index` of a view into the arena is the number of a buffer that has no address yet.
class Emitter {
 public:
  explicit Emitter(const Graph& graph);

  /// Where the value is.
  View view(const Node* value);
  /// As `view`, with the last axis contiguous. It copies the value if it must, once.
  View rows(const Node* value);
  void define(const Node& value, View view);

  /// The caller's buffer for one of the graph's outputs.
  [[nodiscard]] View output(size_t index) const;
  /// New memory in the arena.
  View buffer(DType dtype, const Shape& shape);
  View constant(const Tensor& tensor);

  /// Asks that the value be computed straight into `place`, which saves a copy later. The first wish counts.
  void wish(const Node& value, View place);
  [[nodiscard]] const std::optional<View>& wish_for(const Node& value) const { return wishes_[value.id]; }
  /// Defines the value where a kernel can write it: as wished, or else in a new buffer.
  View destination(const Node& value);

  /// The reference is valid until the next step is added. `op` is the step's name for people, by default its
  /// kind.
  Step& emit(const Node& node, std::string kind, std::vector<View> inputs, View output,
             Parameters parameters = {}, std::string_view op = {});
  /// Emits nothing if the two are the same memory.
  void copy(const Node& node, const View& from, const View& to, std::string_view op = "copy");
  /// A dense copy in a new buffer.
  View copy_of(const Node& node, const View& view);

  /// Plans the arena.
  Lowered finish();

 private:
  Lowered result_;
  std::vector<std::optional<View>> views_;
  std::vector<std::optional<View>> wishes_;
  std::vector<int64_t> buffer_bytes_;
};

}  // namespace intaglio::lower
