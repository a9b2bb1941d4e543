// What a plan that was given back asks of the compiler.
#pragma once

#include "control/plan_file.h"
#include "intaglio/compiler.hpp"
#include "quantize/pins.h"

namespace intaglio::control {

/// The plan's settings replace options that have their defaults. Any other difference is an error.
void adopt_settings(const PlanFile& plan, CompileOptions& options, std::vector<std::string>& notes);

/// All of rank 0.
quantize::Pins pins_of(const PlanFile& plan, const Graph& graph);

}  // namespace intaglio::control
