// An object's mask as labels give it: outlines, or run lengths.
#pragma once

#include <string_view>
#include <vector>

#include "tasks/mask_bits.h"

namespace intaglio::tasks {

struct MaskShape {
  [[nodiscard]] bool empty() const { return outlines.empty() && runs.empty(); }
  /// Throws if the runs are for a photograph of another size.
  void paint(MaskBits& bits, int64_t object, Extent photograph) const;

  /// As floats, a tenth of COCO's corners would round otherwise. Each outline has an x and a y for each
  /// corner. The mask has the pixels whose centres are inside any of them.
  std::vector<std::vector<double>> outlines;
  /// Pixels outside and inside the mask in turn, down one column after the other.
  std::vector<int64_t> runs;
};

/// Reads COCO's compressed run lengths. Empty if the text is not such.
std::vector<int64_t> runs_in(std::string_view text);

}  // namespace intaglio::tasks
