#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::autodiff {

/// Sums the gradients from a value's readers. Those of slices and constant gathers are combined last: they
/// often partition the value, and then need one concatenation instead of a sum of mostly zero terms.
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

  /// The sum, for a value of this type. Null if nothing was added.
  [[nodiscard]] Node* total(const Type& type) const;

 private:
  std::vector<Node*> terms_;
  /// The selections along each axis.
  std::map<int64_t, std::vector<Selection>> selections_;
};

}  // namespace intaglio::autodiff
