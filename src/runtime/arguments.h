// Checks what a caller hands to a run. Nothing here allocates unless it throws.
#pragma once

#include "format/program.h"
#include "intaglio/runtime.h"

namespace intaglio::runtime {

void check_buffers(const Program& program, std::span<const intaglio_input> inputs,
                   std::span<const intaglio_output> outputs);

/// Throws unless `given` are exactly the names of `inputs`.
void check_input_names(std::span<const TensorSpec> inputs, std::span<const std::string> given);

void check_input(const TensorSpec& input, DType dtype, const Shape& shape);

}  // namespace intaglio::runtime
