// Turns a plan file into options and pins.
#pragma once

#include "compiler/quantize/control/plan_file.h"
#include "compiler/quantize/structure/pins.h"
#include "intaglio/compiler.hpp"

namespace intaglio::control {

/// The plan's settings replace options that have their defaults. Any other difference is an error.
void adopt_settings(const PlanFile& plan, CompileOptions& options, std::vector<std::string>& notes);

/// Resolves the plan's names in the graph. All the pins have rank 0.
quantize::Pins pins_of(const PlanFile& plan, const Graph& graph, std::vector<std::string>& notes);

/// The ids of the layers that the plan lists under `separate_gates`, in a graph whose gates are still whole.
std::set<size_t> separate_gates_of(const PlanFile& plan, const Graph& graph);

}  // namespace intaglio::control
