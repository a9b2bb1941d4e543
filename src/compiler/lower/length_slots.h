#pragma once

#include <optional>

#include "compiler/ir/graph.h"
#include "program/program.h"

namespace intaglio::lower {

/// Gives each length of a bounded dimension its slot in `Space::lengths`.
class LengthSlots {
 public:
  /// Adds the slots and the sizes to `program`, which must outlive this.
  LengthSlots(const Graph& graph, Program& program);

  [[nodiscard]] std::optional<int64_t> find(const Node& length) const;
  [[nodiscard]] bool is_size(int64_t slot) const {
    return slot >= 0 && slot < std::ssize(is_size_) && is_size_[slot];
  }
  /// Whether the dimension is static, or has the slot of a size.
  [[nodiscard]] bool is_foreseen(Dim dim) const {
    return dim.length == nullptr || is_size(*find(*dim.length));
  }

  /// Each instance checks that `left` equals `right`, or else is larger. Both are foreseen.
  void add_rule(const Node& node, Dim left, Dim right, bool may_be_larger);
  /// The slot of a dimension that is foreseen. A constant gets one too.
  int64_t slot_of(Dim dim);

 private:
  int64_t add_size(Size size);

  Program& program_;
  /// By node id.
  std::map<size_t, int64_t> slots_;
  std::map<int64_t, int64_t> constants_;
  std::vector<bool> is_size_;
};

}  // namespace intaglio::lower
