#pragma once

#include "runtime/model_file.h"

namespace intaglio::runtime {

/// A file's program with an operation for each step. Immutable.
class Executable {
 public:
  Executable(std::vector<std::byte> file, const kernels::Kernels& kernels);
  Executable(const Executable&) = delete;
  Executable& operator=(const Executable&) = delete;

  [[nodiscard]] const ModelFile& file() const { return file_; }
  [[nodiscard]] const Container& container() const { return file_.container(); }
  [[nodiscard]] const Program& program() const { return container().program; }
  [[nodiscard]] const kernels::Kernels& kernels() const { return kernels_; }
  [[nodiscard]] const Operation& operation(size_t step) const { return *operations_[step]; }
  /// The scratch memory that each thread needs.
  [[nodiscard]] int64_t scratch_bytes() const { return scratch_bytes_; }

 private:
  ModelFile file_;
  const kernels::Kernels& kernels_;
  std::vector<std::shared_ptr<const Operation>> operations_;
  int64_t scratch_bytes_ = 0;
};

}  // namespace intaglio::runtime
