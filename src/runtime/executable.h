#pragma once

#include <mutex>

#include "runtime/model_file.h"

namespace intaglio::runtime {

/// A program whose strides are all known, with an operation for each step. Immutable.
struct PreparedProgram {
  std::shared_ptr<const Program> program;
  std::vector<std::shared_ptr<const Operation>> operations;
  /// The scratch memory that each thread needs.
  int64_t scratch_bytes = 0;
};

/// A loaded file. Any number of threads may use it at once.
class Executable {
 public:
  Executable(std::vector<std::byte> file, const kernels::Kernels& kernels);
  Executable(const Executable&) = delete;
  Executable& operator=(const Executable&) = delete;

  [[nodiscard]] const ModelFile& file() const { return file_; }
  [[nodiscard]] const Container& container() const { return file_.container(); }
  [[nodiscard]] const Program& program() const { return container().program; }
  [[nodiscard]] const kernels::Kernels& kernels() const { return kernels_; }

  /// Takes the lengths of the inputs' bounded axes. A program with no sizes ignores them, and was prepared at
  /// load. Throws if the model cannot take these sizes.
  [[nodiscard]] std::shared_ptr<const PreparedProgram> prepared_for(std::span<const int64_t> lengths) const;

 private:
  std::shared_ptr<const PreparedProgram> prepare_steps(
      std::shared_ptr<const Program> settled,
      const std::function<void(const Step&, const Operation&)>& on_made) const;

  ModelFile file_;
  const kernels::Kernels& kernels_;
  std::shared_ptr<const PreparedProgram> for_all_runs_;
  mutable std::mutex mutex_;
  /// One for each step, if the program has sizes.
  mutable std::vector<WeightCache> caches_;
};

}  // namespace intaglio::runtime
