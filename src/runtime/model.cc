#include "intaglio/runtime.hpp"
#include "runtime/cpu/kernels/registry.h"
#include "runtime/executable.h"
#include "support/file.h"

namespace intaglio {

std::string isa() { return kernels::default_kernels().name; }

Model Model::load(const std::filesystem::path& path) {
  const kernels::Kernels& kernels = kernels::default_kernels();
  std::vector<std::byte> file = read_file(path);
  return with_context(quote(path),
                      [&] { return Model(std::make_shared<runtime::Executable>(std::move(file), kernels)); });
}

Model Model::from_bytes(std::vector<std::byte> file) {
  return Model(std::make_shared<runtime::Executable>(std::move(file), kernels::default_kernels()));
}

const std::vector<TensorSpec>& Model::inputs() const { return executable_->program().inputs; }
const std::vector<TensorSpec>& Model::outputs() const { return executable_->program().outputs; }
const Preprocessing& Model::preprocessing() const { return executable_->program().preprocessing; }
const std::map<std::string, std::string>& Model::metadata() const { return executable_->program().metadata; }
std::span<const std::byte> Model::bytes() const { return executable_->file().bytes(); }

}  // namespace intaglio
