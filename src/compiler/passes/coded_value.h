// Finds the codes behind floats that have only been dequantized and moved.
#pragma once

#include <optional>

#include "compiler/ir/graph.h"

namespace intaglio::passes {

struct CodedValue {
  struct QuantParams {
    float scale;
    float zero_point;
    float offset = 0;

    [[nodiscard]] float value_of(int32_t code) const;
  };

  /// The codes, after the same moves as the floats.
  Node* codes;
  /// The axis along which `scales` vary, or -1 if the tensor has one scale.
  int64_t axis = -1;
  std::vector<QuantParams> scales;

  [[nodiscard]] const QuantParams& params_at(int64_t entry) const { return scales[axis < 0 ? 0 : entry]; }
  /// Dequantizes other codes of the same rank, which have the same entries along `axis`.
  Node* decode(Node* other_codes) const;
};

/// Adds the moves of the codes to the graph, and may leave unused nodes there even if it fails.
std::optional<CodedValue> codes_behind(const Node& value);

}  // namespace intaglio::passes
