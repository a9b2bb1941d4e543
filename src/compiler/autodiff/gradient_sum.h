#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::autodiff {

/// Adds up what a value's readers give back. Slices and constant gathers wait for each other: they often
/// split the value among them, and then need one concatenation instead of a sum of terms that are mostly
/// zeros.
class GradientSum {
 public:
  /// A gradient for some entries of one axis.
  struct Selection {
    Shape entries;
    Node* gradient;
  };

  void add(Node* term) { terms_.push_back(term); }
  /// Takes the gradient of a reader's result, if that reader picks fixed entries of the value.
  bool add_selection(const Node& reader, Node* gradient);

  /// For a value of this type. Null if nothing was added.
  [[nodiscard]] Node* total(const Type& type) const;

 private:
  std::vector<Node*> terms_;
  /// By axis.
  std::map<int64_t, std::vector<Selection>> selections_;
};

}  // namespace intaglio::autodiff
