// graph_seeds FOLDER writes the runtime's test graphs as text into FOLDER/graph, and compiled into
// FOLDER/itg.
#include "compiler/ir/text_form.h"
#include "compiler/lower/build.h"
#include "compiler/ops/window.h"
#include "helpers/graphs.h"
#include "runtime/cases.h"
#include "runtime/every_step.h"
#include "support/file.h"

namespace intaglio {
namespace {

void write_seeds(const Graph& graph, const std::filesystem::path& folder, const std::string& name) {
  constexpr size_t kLargest = 24 << 10;
  if (const std::string source = print_graph(graph); source.size() <= kLargest)
    write_file_atomically(folder / "graph" / name, source);
  if (const std::vector<std::byte> file = build_file(graph); file.size() <= kLargest)
    write_file_atomically(folder / "itg" / name, file);
}

}  // namespace
}  // namespace intaglio

int main(int count, char** arguments) {
  using namespace intaglio;
  if (count != 2) return 2;
  const std::filesystem::path folder = arguments[1];
  make_folder(folder / "graph");
  make_folder(folder / "itg");
  int number = 0;
  std::vector<Case> cases = runtime_cases();
  cases.push_back({"sizes", every_step_on_sizes()});
  for (const Case& one : cases) {
    const Graph graph = graph_of(one.source);
    write_seeds(graph, folder, text("case", number++));
    if (std::ranges::none_of(graph.nodes(), [](const Node* node) { return node->is(ops::kConv); })) continue;
    for (const DType codes : {DType::u8, DType::i16})
      write_seeds(quantized(graph, codes), folder, text("case", number++));
  }
}
