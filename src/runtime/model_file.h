#pragma once

#include <mutex>

#include "program/container.h"
#include "runtime/cpu/operation.h"

namespace intaglio::runtime {

/// The bytes of a loaded file. Weights that an operation has packed take no memory here until someone asks
/// for the whole file, so a model holds them once and not twice. The file is read and not mapped, since
/// writing over a mapped file would change or crash a running model.
class ModelFile {
 public:
  explicit ModelFile(std::vector<std::byte> bytes);

  /// The container's constants lack the released weights.
  [[nodiscard]] const Container& container() const { return container_; }
  [[nodiscard]] int64_t size() const { return std::ssize(bytes_); }
  /// The whole file, with the released weights restored. Any thread may ask, even while the model runs.
  [[nodiscard]] std::span<const std::byte> bytes() const;

  /// Gives the memory of a step's constant back to the system, unless another view reads from it.
  void release(const View& weights, Unpacker unpacker);

 private:
  mutable std::vector<std::byte> bytes_;
  Container container_;
  /// The offsets of the constants that overlap no other, in order.
  std::vector<int64_t> unshared_;
  std::vector<std::pair<std::byte*, Unpacker>> released_;
  mutable std::once_flag restored_;
};

}  // namespace intaglio::runtime
