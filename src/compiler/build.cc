#include "compiler/build.h"

#include "format/container.h"
#include "lower/lower.h"

namespace intaglio {

std::vector<std::byte> build_file(const Graph& graph, const Preprocessing& preprocessing) {
  graph.verify();
  lower::Lowered lowered = lower::lower_graph(graph);
  lowered.program.preprocessing = preprocessing;
  return write_container(lowered.program, lowered.constants);
}

Model build_model(const Graph& graph, const Preprocessing& preprocessing) {
  return Model::from_bytes(build_file(graph, preprocessing));
}

}  // namespace intaglio
