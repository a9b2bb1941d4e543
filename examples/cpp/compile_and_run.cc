// Compiles an ONNX model and saves it, then loads the file and runs it once, on inputs of zeros.
#include <intaglio/compiler.hpp>
#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 4) {
    std::cerr << "usage: " << argv[0] << " MODEL.onnx CALIBRATION_DIR OUT.itg\n";
    return 2;
  }
  const intaglio::Compilation compilation = intaglio::compile(argv[1], std::filesystem::path(argv[2]));
  for (const std::string& note : compilation.summary().notes) std::cerr << "note: " << note << '\n';
  compilation.save(argv[3]);

  // From here on, only the runtime is needed.
  const intaglio::Model model = intaglio::Model::load(argv[3]);
  intaglio::Session session(model);
  intaglio::TensorMap inputs;
  for (const intaglio::TensorSpec& input : model.inputs()) {
    inputs[input.name] = intaglio::Tensor(input.dtype, input.shape);
  }
  for (const auto& [name, tensor] : session.run(inputs)) {
    std::cout << name << ": " << tensor.size() << " values of " << intaglio::name_of(tensor.dtype()) << '\n';
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
