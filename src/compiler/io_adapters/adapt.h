#pragma once

#include "compiler/io_adapters/adapter.h"

namespace intaglio::io_adapters {

/// value = (code - zero_point) * scale.
struct Coding {
  float scale;
  int32_t zero_point = 0;
};

struct Adapted {
  Graph graph;
  /// By name, the codings of the inputs and outputs that hold codes.
  std::map<std::string, Coding> input_codings;
  std::map<std::string, Coding> output_codings;
};

/// The graph with the inputs and outputs that the adapter describes. An input that the graph does not round
/// stays float, and so does an output that `output_scales` lacks.
Adapted adapt(const Graph& graph, const Adapter& adapter,
              const std::map<std::string, float>& output_scales = {});

}  // namespace intaglio::io_adapters
