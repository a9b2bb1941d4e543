#include "compiler/quantize/search/findings.h"

#include <cmath>

namespace intaglio {

std::vector<LayerFinding> Findings::most_sensitive_layers() const {
  std::vector<LayerFinding> found = layers;
  std::erase_if(
      found, [](const LayerFinding& layer) { return !std::isfinite(layer.sensitivity.value_or(INFINITY)); });
  std::ranges::stable_sort(found, {}, &LayerFinding::sensitivity);
  while (found.size() > 3 || (!found.empty() && found.back().sensitivity > *found.front().sensitivity + 10))
    found.pop_back();
  return found;
}

}  // namespace intaglio
