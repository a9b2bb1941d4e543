// Options as people write them. The command line and Python both go through these, so they take the same
// values.
#pragma once

#include "intaglio/compiler.hpp"

namespace intaglio {

/// The flags of `intaglio compile` that become `CompileOptions`, with their defaults.
struct OptionWords {
  /// Each a name and a shape.
  std::vector<std::pair<std::string, std::string>> input_shapes;
  std::string precision = "auto";
  std::optional<std::string> target_db;
  std::string activation_scales = "per-channel";
  bool symmetric = false;
  std::string ranges = "auto";
  std::string rounding = "compensated";
  /// Each SELECTOR=VALUE.
  std::vector<std::string> set_precision;
  std::vector<std::string> set_range;
  std::vector<std::string> share_scale;
  std::optional<std::string> plan;
  std::optional<std::string> statistics;
  std::string mean = "0";
  std::string deviation = "1";
  std::string color = "rgb";
  std::string resize = "stretch";
  int threads = 0;
};

CompileOptions parse_options(const OptionWords& words);

/// Refuses numbers that make no sense, however the options were made.
void check_options(const CompileOptions& options);

}  // namespace intaglio
