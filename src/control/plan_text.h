#pragma once

#include "intaglio/compiler.hpp"
#include "quantize/plan.h"

namespace intaglio::control {

/// The YAML that `read_plan` reads. `constraints` has the final rescales, but only the float layers that the
/// user asked for: the compiler finds the others again. `equalized` is what `quantize::equalize` gave.
std::string plan_text(const Graph& graph, const quantize::Plan& plan,
                      const quantize::Constraints& constraints, const std::set<size_t>& equalized,
                      const CompileOptions& options, std::string_view weights_digest);

}  // namespace intaglio::control
