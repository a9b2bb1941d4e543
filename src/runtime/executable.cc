#include "runtime/executable.h"

namespace intaglio::runtime {

Executable::Executable(std::vector<std::byte> file, const kernels::Kernels& kernels)
    : file_(std::move(file)), container_(read_container(file_)), kernels_(kernels) {
  for (const Step& step : program().steps) {
    try {
      operations_.push_back(prepare({step, kernels, container_.constants}));
    } catch (const Error& error) {
      fail(ErrorKind::invalid_model, "the file is damaged, or from a newer Intaglio: step ",
           operations_.size(), ": ", error.what(), ". Compile the model again.");
    }
    scratch_bytes_ = std::max(scratch_bytes_, operations_.back()->scratch_bytes());
  }
}

}  // namespace intaglio::runtime
