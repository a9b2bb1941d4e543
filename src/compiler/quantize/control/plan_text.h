#pragma once

#include "compiler/quantize/plan.h"
#include "compiler/quantize/structure/pins.h"
#include "intaglio/compiler.hpp"

namespace intaglio::control {

/// The YAML that `read_plan` reads. `constraints` has the final rescales, but only the float layers that the
/// user asked for: the compiler finds the others again. `equalized` is what `quantize::equalize` gave.
std::string plan_text(const Graph& graph, const quantize::Plan& plan,
                      const quantize::Constraints& constraints, const quantize::Equalized& equalized,
                      std::span<const std::string> separate_gates, const CompileOptions& options,
                      std::string_view target_name, std::string_view weights_digest);

}  // namespace intaglio::control
