#pragma once

#include <chrono>
#include <span>

#include "intaglio/compiler.hpp"

namespace intaglio::cli {

/// One pass that a command may make.
struct Stage {
  std::string_view name;
  /// Its usual time, in any unit that the command's other stages have too.
  double cost;
  /// The estimate counts such a stage only once one of them has begun.
  bool is_optional = false;
};

std::span<const Stage> stages_of_compile();
std::span<const Stage> stages_of_verify();
std::span<const Stage> stages_of_eval();

/// Shows the progress of a whole command on standard error: on a terminal as one bar, and otherwise as a
/// plain line now and then.
class ProgressLine {
 public:
  explicit ProgressLine(std::span<const Stage> stages);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  ProgressCallback callback();
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  /// Returns the cost of all that is left.
  double advance(std::string_view stage, double share);
  void show(std::string_view stage, size_t done, size_t total);

  std::span<const Stage> stages_;
  bool is_terminal_;
  bool is_shown_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_line_ = start_;
  /// The stages before this one have begun, or were not needed.
  size_t next_stage_ = 0;
  bool needs_optional_ = false;
  std::string stage_;
  double share_of_stage_ = 0;
  double cost_so_far_ = 0;
  /// It never falls, though the estimate of the whole may grow.
  double share_of_all_ = 0;
};

}  // namespace intaglio::cli
