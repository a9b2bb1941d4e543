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

  /// Moved as the floats were.
  Node* codes;
  /// -1 where all have one scale.
  int64_t axis = -1;
  std::vector<QuantParams> scales;

  [[nodiscard]] const QuantParams& params_at(int64_t entry) const { return scales[axis < 0 ? 0 : entry]; }
  /// The floats for other codes of the same rank, which have the same entries along `axis`.
  Node* decode(Node* other_codes) const;
};

/// It adds nodes to the graph even where it fails.
std::optional<CodedValue> codes_behind(const Node& value);

}  // namespace intaglio::passes
