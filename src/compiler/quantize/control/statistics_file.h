// What calibration saw, as a file.
#pragma once

#include "compiler/quantize/ranges/statistics.h"
#include "intaglio/compiler.hpp"

namespace intaglio::stored {
struct ChannelT;
struct StatisticsT;
}  // namespace intaglio::stored

namespace intaglio::control {

/// `graph` is the simplified float graph. Neither it nor the statistics may have been equalized.
std::vector<std::byte> encode_statistics(const Graph& graph, std::string_view weights_digest,
                                         const quantize::Statistics& statistics,
                                         const std::optional<Preprocessing>& preprocessing);

class StatisticsFile {
 public:
  /// Checks all that can be checked without the model.
  explicit StatisticsFile(std::filesystem::path path);

  /// The input shapes that the model was calibrated with.
  [[nodiscard]] const std::map<std::string, InputShape>& input_shapes() const { return input_shapes_; }

  /// Throws unless the statistics were gathered on this graph, or on the same model at another size.
  [[nodiscard]] quantize::Statistics decode(const Graph& graph, std::string_view weights_digest) const;

  /// The preprocessing that the statistics were gathered with, if any was known.
  [[nodiscard]] const std::optional<Preprocessing>& preprocessing() const { return preprocessing_; }

  [[nodiscard]] bool has_whole_recurrences() const;

 private:
  void check(bool holds, std::string_view problem) const;
  [[nodiscard]] quantize::ChannelStatistics decode(const stored::ChannelT& table) const;

  std::filesystem::path path_;
  std::shared_ptr<const stored::StatisticsT> file_;
  std::map<std::string, InputShape> input_shapes_;
  std::optional<Preprocessing> preprocessing_;
};

}  // namespace intaglio::control
