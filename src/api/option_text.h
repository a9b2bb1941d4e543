// Parses options from text. The command line and Python both use this, so they accept the same values.
#pragma once

#include "intaglio/compiler.hpp"

namespace intaglio {

struct HeadWords {
  std::string name;
  /// A file, or names with commas. Python may give `class_names` instead.
  std::optional<std::string> classes;
  std::vector<std::string> class_names;
  bool decode = false;
  std::optional<std::string> min_score;
};

HeadOptions parse_head(const HeadWords& words);

/// The flags of `intaglio compile` that become `CompileOptions`, with their defaults.
struct OptionWords {
  /// Pairs of an input's name and its shape.
  std::vector<std::pair<std::string, std::string>> input_shapes;
  std::string precision = "auto";
  std::optional<std::string> target_db;
  std::optional<std::string> activation_scales;
  bool symmetric = false;
  bool round_products = false;
  std::string ranges = "auto";
  std::string rounding = "compensated";
  std::optional<std::string> effort;
  /// Each entry of these three is SELECTOR=VALUE.
  std::vector<std::string> set_precision;
  std::vector<std::string> set_range;
  std::vector<std::string> share_scale;
  std::optional<std::string> plan;
  std::optional<std::string> statistics;
  std::optional<std::string> mean;
  std::optional<std::string> deviation;
  std::optional<std::string> color;
  std::optional<std::string> resize;
  /// Each OUTPUT=INPUT.
  std::vector<std::string> feedback;
  /// Each NAME=VALUE[,VALUE...].
  std::vector<std::string> fixed_inputs;
  /// Each [NAME=]FORMAT[:video|:nchw].
  std::vector<std::string> input_formats;
  std::string input_batch = "1";
  std::vector<std::string> separate_batch;
  std::vector<std::string> output_nodes;
  std::vector<std::string> remove_node_types;
  std::optional<std::string> march;
  bool fast_perf = false;
  int threads = 0;
  HeadWords head;
  std::vector<std::string> topics;
};

/// Splits flags of the form NAME=1x3x320x320 into names and shapes.
std::vector<std::pair<std::string, std::string>> split_input_shapes(const std::vector<std::string>& flags);

CompileOptions parse_options(const OptionWords& words);

/// "127.5", or several with commas or spaces between them, in brackets or not. `option` is for the message.
std::vector<float> parse_numbers(std::string_view words, std::string_view option);

/// "1x3x320x320", with commas if preferred, or "scalar". "<=" before a size makes it a capacity.
InputShape parse_shape(std::string_view words);

}  // namespace intaglio
