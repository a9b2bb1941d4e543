#include "compiler/ir/text_form.h"
#include "compiler/ops/ops.h"
#include "fuzz/harness.h"

using namespace intaglio;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  fuzz::attempt([&] {
    Graph graph = parse_graph({reinterpret_cast<const char*>(data), size}, Op::all());
    graph.prune();
    graph.verify();
    print_graph(graph);
  });
  return 0;
}
