// A plan as its file has it: by names, and checked as far as is possible without the model.
#pragma once

#include <filesystem>

#include "compiler/quantize/ranges/statistics.h"
#include "intaglio/quantization.hpp"
#include "program/metadata.h"

namespace intaglio::control {

inline constexpr int kPlanVersion = 1;

struct PlanName {
  /// As `spelling_of` gives it.
  std::string spelling;
  int line = 0;
};

/// The entry for a tensor, or for a rescaled input of a Concat.
struct PlanEntry {
  PlanName name;
  std::optional<size_t> input;
  std::string reason;
  std::optional<Precision> precision;
  /// The range is a rule or numbers.
  std::optional<RangeRule> rule;
  std::vector<quantize::Range> ranges;
  int range_line = 0;
  std::optional<Precision> range_for;
  std::optional<bool> equalized;
  std::vector<float> factors;
  int factors_line = 0;
};

struct PlanShifts {
  PlanName layer;
  std::vector<float> shifts;
};

struct PlanFile {
  std::filesystem::path path;
  /// Empty for the CPU.
  std::string target_name;
  /// The `weights_digest` of the model that it was saved for. It is empty if the plan does not say.
  std::string weights;
  std::optional<double> target_decibels;
  std::optional<ActivationScales> activation_scales;
  std::optional<bool> symmetric;
  std::optional<bool> round_products;
  std::optional<Rounding> rounding;
  bool whole_recurrences = false;
  bool learned_biases = false;
  std::vector<PlanName> float_layers;
  std::vector<PlanName> int16_weights;
  std::vector<PlanName> int8_attention;
  std::vector<PlanName> separate_gates;
  std::vector<std::vector<PlanName>> shared_scales;
  /// If the plan has no such list, the compiler chooses the rescales.
  std::optional<std::vector<PlanEntry>> rescales;
  std::vector<PlanEntry> tensors;
  std::vector<PlanShifts> bias_shifts;

  /// The prefix of a message about this line.
  [[nodiscard]] std::string place(int line) const { return text("the plan ", quote(path), ", line ", line); }

  template <class... Parts>
  [[noreturn]] void refuse(int line, const Parts&... parts) const {
    fail(ErrorKind::invalid_argument, place(line), ": ", parts...);
  }
};

PlanFile read_plan(const std::filesystem::path& path);

}  // namespace intaglio::control
