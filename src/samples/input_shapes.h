// Chooses the one shape that each of a model's inputs is compiled for.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "samples/sources/sample_source.h"

namespace intaglio {

struct DeclaredInput {
  std::string name;
  DType dtype = DType::f32;
  /// A dynamic dimension is -1. Absent if not even the rank is known.
  std::optional<Shape> shape;
};

/// Takes each dynamic dimension from `given`, or else from the first of `samples`, which may be null.
/// A photograph settles only the batch and the channels: its own size says nothing of the model's.
std::vector<TensorSpec> settle_input_shapes(std::span<const DeclaredInput> declared,
                                            const std::map<std::string, Shape>& given,
                                            const SampleSource* samples);

}  // namespace intaglio
