#include "tools/terminal/progress.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <utility>

#include "support/text.h"

namespace intaglio::cli {
namespace {

std::string time_left(double seconds) {
  const auto left = static_cast<int64_t>(std::min(seconds, 1e9)) + 1;
  return left < 120 ? text(", about ", left, " s left") : text(", about ", (left + 30) / 60, " min left");
}

}  // namespace

std::span<const Stage> stages_of_compile() {
  static constexpr auto kStages = std::to_array<Stage>({{"checking the samples", 1},
                                                        {"calibrating", 9},
                                                        {"observing each layer", 3},
                                                        {"rounding the weights", 1},
                                                        {"running the float model", 1},
                                                        {"measuring the error", 1},
                                                        {"trying ranges", 25, true},
                                                        {"learning the ranges", 50, true},
                                                        {"ranking the layers", 4},
                                                        {"measuring each layer", 2}});
  return kStages;
}

std::span<const Stage> stages_of_verify() {
  static constexpr auto kStages = std::to_array<Stage>(
      {{"checking the samples", 1}, {"running the float model", 3}, {"measuring the error", 3}});
  return kStages;
}

std::span<const Stage> stages_of_eval() {
  static constexpr auto kStages = std::to_array<Stage>({{"evaluating", 10}});
  return kStages;
}

ProgressLine::ProgressLine(std::span<const Stage> stages)
    : stages_(stages), is_terminal_(::isatty(STDERR_FILENO) != 0) {}

ProgressCallback ProgressLine::callback() {
  return [this](std::string_view stage, size_t done, size_t total) { show(stage, done, total); };
}

double ProgressLine::advance(std::string_view stage, double share) {
  constexpr double kCostOfOthers = 3;
  const auto known = std::ranges::find(stages_, stage, &Stage::name);
  const double cost = known != stages_.end() ? known->cost : kCostOfOthers;
  if (known != stages_.end()) {
    next_stage_ = std::max<size_t>(next_stage_, known - stages_.begin() + 1);
    needs_optional_ |= known->is_optional;
  }
  if (stage != stage_ || share < share_of_stage_) share_of_stage_ = 0;
  stage_ = stage;
  const double step = cost * (share - std::exchange(share_of_stage_, share));
  // Some stages repeat, so a little is always left.
  double left = cost * (1 - share) + 0.2;
  for (const Stage& later : stages_.subspan(next_stage_))
    left += !later.is_optional || needs_optional_ ? later.cost : 0;
  cost_so_far_ += step;
  share_of_all_ += (1 - share_of_all_) * step / (step + left);
  return left;
}

void ProgressLine::show(std::string_view stage, size_t done, size_t total) {
  constexpr size_t kWidth = 20;
  const double left =
      advance(stage, total == 0 ? 1 : std::min(static_cast<double>(done) / static_cast<double>(total), 1.0));
  const Clock::time_point now = Clock::now();
  const double seconds = std::chrono::duration<double>(now - start_).count();
  const std::string words =
      text(static_cast<int>(100 * share_of_all_), "% ", stage,
           seconds > 1 && cost_so_far_ > 0 ? time_left(seconds * left / cost_so_far_) : "");
  if (is_terminal_) {
    const auto filled = static_cast<size_t>(kWidth * share_of_all_);
    std::fputs(text("\r[", std::string(filled, '#'), std::string(kWidth - filled, '.'), "] ", words, "\x1b[K")
                   .c_str(),
               stderr);
    is_shown_ = true;
  } else if (std::chrono::duration<double>(now - last_line_).count() > std::clamp(seconds / 5, 2.0, 30.0)) {
    // A quick command prints nothing, and a long one does not flood its log.
    std::fputs(text("progress: ", words, '\n').c_str(), stderr);
    last_line_ = now;
  }
}

void ProgressLine::clear() {
  if (is_shown_) std::fputs("\r\x1b[K", stderr);
  is_shown_ = false;
}

}  // namespace intaglio::cli
