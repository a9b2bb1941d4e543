#include "compiler/build.h"

#include "format/container.h"
#include "lower/lower.h"

namespace intaglio {

std::vector<std::byte> build_file(const Graph& graph) {
  graph.verify();
  const lower::Lowered lowered = lower::lower_graph(graph);

  return write_container(lowered.program, lowered.constants);
}

Model build_model(const Graph& graph) { return Model::from_bytes(build_file(graph)); }

}  // namespace intaglio
