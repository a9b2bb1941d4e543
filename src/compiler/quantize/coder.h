#pragma once

#include "compiler/quantize/plan.h"

namespace intaglio::quantize {

/// Writes the nodes that go to codes and back. `layout` and `kernel` describe the float graph; the other
/// arguments are in the graph that is being written.
class Coder {
 public:
  virtual ~Coder() = default;

  virtual Node* encode(Node* floats, const ScaleLayout& layout) = 0;
  virtual Node* decode(Node* codes, const ScaleLayout& layout) = 0;
  virtual Node* multiply(Node* codes, const Node& kernel) = 0;
};

/// Writes the integer arithmetic of one coding.
class IntegerCoder final : public Coder {
 public:
  IntegerCoder(const Structure& structure, const Coding& coding) : structure_(structure), coding_(coding) {}

  Node* encode(Node* floats, const ScaleLayout& layout) override;
  Node* decode(Node* codes, const ScaleLayout& layout) override;
  Node* multiply(Node* codes, const Node& kernel) override;

 private:
  /// A constant with one field of each scale's `QuantParams`, shaped to broadcast over `value`.
  template <class T>
  Node* operand(T QuantParams::* field, DType dtype, const Node& value, const ScaleLayout& layout) const;

  const Structure& structure_;
  const Coding& coding_;
};

}  // namespace intaglio::quantize
