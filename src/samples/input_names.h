#pragma once

#include <span>
#include <string>
#include <vector>

#include "samples/sources/sample_source.h"

namespace intaglio {

template <class Inputs>
std::vector<std::string> names_of(const Inputs& inputs) {
  std::vector<std::string> names;
  names.reserve(inputs.size());
  for (const auto& input : inputs) names.push_back(input.name);
  return names;
}

/// For messages: "the model's inputs are 'left', 'right'".
std::string models_inputs(std::span<const std::string> input_names);

/// Throws unless sample number `index` has these inputs and no others.
void check_input_names(const RawSample& sample, size_t index, std::span<const std::string> input_names);

}  // namespace intaglio
