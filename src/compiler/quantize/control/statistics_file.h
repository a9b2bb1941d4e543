// What calibration saw, as a file.
#pragma once

#include "compiler/quantize/ranges/statistics.h"
#include "intaglio/compiler.hpp"

namespace intaglio::control {

/// `graph` is the simplified float graph. Neither it nor the statistics may have been equalized.
std::vector<std::byte> encode_statistics(const Graph& graph, const quantize::Statistics& statistics,
                                         const std::optional<Preprocessing>& preprocessing);

class StatisticsFile {
 public:
  /// Checks all that can be checked without the model.
  /// The path is for messages.
  StatisticsFile(std::filesystem::path path, std::vector<std::byte> bytes);

  /// Those that the model was calibrated with.
  [[nodiscard]] const std::map<std::string, InputShape>& input_shapes() const { return input_shapes_; }

  /// Throws unless they are from this graph.
  [[nodiscard]] quantize::Statistics decode(const Graph& graph) const;

  /// What they were gathered with, if anything said how pixels become the inputs.
  [[nodiscard]] const std::optional<Preprocessing>& preprocessing() const { return preprocessing_; }

 private:
  std::filesystem::path path_;
  std::vector<std::byte> bytes_;
  uint64_t fingerprint_ = 0;
  std::map<std::string, InputShape> input_shapes_;
  std::optional<Preprocessing> preprocessing_;
  /// Where the statistics themselves start.
  size_t body_ = 0;
};

}  // namespace intaglio::control
