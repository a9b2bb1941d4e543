#pragma once

#include "compiler/quantize/control/selectors.h"
#include "compiler/quantize/structure/pins.h"

namespace intaglio::control {

/// Adds the overrides to what a plan has pinned. Each outranks all before it.
void apply_overrides(const Graph& graph, const ModelNames& model, std::span<const Override> overrides,
                     quantize::Pins& pins, std::vector<std::string>& notes);

}  // namespace intaglio::control
