// Samples as the user stored them, before anything is known of the shapes that the model needs.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "intaglio/tensor.hpp"

namespace intaglio {

/// Upright 8-bit RGB pixels, row by row.
struct Photograph {
  int64_t width = 0;
  int64_t height = 0;
  std::vector<uint8_t> rgb;
};

struct RawInput {
  std::variant<Tensor, Photograph> content;
  /// For messages, ready to print: "'calib/a.npy'" or "sample 3".
  std::string origin;
};

/// One full set of inputs, by name.
using RawSample = std::map<std::string, RawInput>;

/// Samples in a fixed order. Each can be read any number of times, and none is kept in memory.
class SampleSource {
 public:
  virtual ~SampleSource() = default;

  [[nodiscard]] virtual size_t size() const = 0;
  [[nodiscard]] virtual RawSample read(size_t index) const = 0;
  /// A short name that no other sample has, fit to be part of a file's name.
  [[nodiscard]] virtual std::string name(size_t index) const = 0;
};

}  // namespace intaglio
