#pragma once

#include "compiler/quantize/plan.h"

namespace intaglio::quantize {

/// Writes the nodes of one coding. `layout` and `kernel` describe the float graph; the other arguments are in
/// the graph that is being written.
class Coder {
 public:
  Coder(const Structure& structure, const Coding& coding) : structure_(structure), coding_(coding) {}

  Node* encode(Node* floats, const ScaleLayout& layout) const;
  Node* decode(Node* codes, const ScaleLayout& layout) const;
  Node* multiply(Node* codes, const Node& kernel) const;

 private:
  /// A constant with one field of each scale's `QuantParams`, shaped to broadcast over `value`.
  template <class T>
  Node* operand(T QuantParams::* field, DType dtype, const Node& value, const ScaleLayout& layout) const;

  const Structure& structure_;
  const Coding& coding_;
};

}  // namespace intaglio::quantize
