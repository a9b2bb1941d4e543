// Checks what a caller hands to a run. The checks of buffers allocate only to throw.
#pragma once

#include "intaglio/runtime.h"
#include "program/program.h"
#include "support/shape.h"

namespace intaglio::runtime {

using ShapeArray = std::array<int64_t, kMaxRank>;

/// The shape that the caller states or, where one axis is bounded, implies by the size of the buffer.
ShapeArray given_shape(const TensorSpec& spec, const intaglio_input& input);

void check_buffers(const Program& program, std::span<const intaglio_input> inputs,
                   std::span<const intaglio_output> outputs);

/// Throws unless `given` are exactly the names of `inputs`.
void check_input_names(std::span<const TensorSpec> inputs, std::span<const std::string> given);

void check_input(const TensorSpec& input, DType dtype, const Shape& shape);
/// Applies `check_input_names`, and then `check_input` to each input.
void check_inputs(std::span<const TensorSpec> inputs, const TensorMap& given);

void check_threads(int threads);

}  // namespace intaglio::runtime
