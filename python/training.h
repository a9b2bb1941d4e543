#pragma once

#include "values.h"

namespace intaglio {

/// What `intaglio.torch` needs of the planner.
void define_training(nb::module_& module);

}  // namespace intaglio
