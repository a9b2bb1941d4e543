// Samples as the user stored them, before anything is known of the shapes that the model needs.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <variant>

#include "intaglio/tensor.hpp"
#include "samples/codecs/photograph.h"

namespace intaglio {

struct RawInput {
  std::variant<Tensor, Photograph> content;
  /// For messages, ready to print: "'calib/a.npy'" or "sample 3".
  std::string origin;
};

/// One full set of inputs, by name.
using RawSample = std::map<std::string, RawInput>;

/// Samples in a fixed order. Each can be read any number of times, from any thread. None is kept in memory.
class SampleSource {
 public:
  virtual ~SampleSource() = default;

  [[nodiscard]] virtual size_t size() const = 0;
  [[nodiscard]] virtual RawSample read(size_t index) const = 0;
  /// A short name that no other sample has, fit to be part of a file's name.
  [[nodiscard]] virtual std::string name(size_t index) const = 0;
  /// The user's files that the samples are read from.
  [[nodiscard]] virtual std::vector<std::filesystem::path> files() const { return {}; }
};

}  // namespace intaglio
