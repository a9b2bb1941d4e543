// run_files MODEL.itg INPUT...: runs once on raw inputs, and prints the kernels' name and the raw outputs.
// It needs only the runtime, so it can be cross-compiled.
#include <cstdio>

#include "intaglio/runtime.hpp"
#include "support/file.h"

int main(int argc, char** argv) try {
  using namespace intaglio;
  const std::vector<std::string> paths(argv + 1, argv + argc);
  const Model model = Model::load(paths.at(0));
  TensorMap inputs;
  for (const TensorSpec& input : model.inputs())
    inputs.emplace(input.name, Tensor(input.dtype, input.shape, read_file(paths.at(1 + inputs.size()))));
  const TensorMap outputs = Session(model, 2).run(inputs);
  std::puts(std::string(isa()).c_str());
  for (const TensorSpec& output : model.outputs()) {
    const std::span bytes = outputs.at(output.name).bytes();
    if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size()) return 1;
  }
} catch (const std::exception& error) {
  std::perror(error.what());
  return 1;
}
