#include "compiler/lower/build.h"

#include "compiler/lower/lower.h"
#include "compiler/passes/passes.h"
#include "program/container.h"

namespace intaglio {

std::vector<std::byte> build_file(const Graph& graph) {
  graph.verify();
  const lower::Lowered lowered = lower::lower_graph(graph);
  return write_container(lowered.program, lowered.constants);
}

Model build_model(const Graph& graph) {
  Graph specialized = graph.clone();
  passes::specialize(specialized);
  return Model::from_bytes(build_file(specialized));
}

}  // namespace intaglio
