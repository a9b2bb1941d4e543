#include "tasks/metrics/comparison.h"

#include <cmath>
#include <random>

namespace intaglio::tasks {

void Comparison::add(const Findings& truth, const Findings& of_file, const Findings* of_float) {
  file_->add(truth, of_file);
  has_float_ = of_float != nullptr;
  if (has_float_) float_->add(truth, *of_float);
  ++samples_;
}

Score Comparison::score() const {
  constexpr int kDraws = 200;
  constexpr double kDeviationsFor95Percent = 1.96;
  std::vector weights(samples_, 1);
  Score score{kind_, file_->points(weights)};
  if (!has_float_) return score;
  score.of_float = float_->points(weights);

  // The bootstrap gives both models the same samples, so that what a sample's difficulty adds cancels.
  std::mt19937_64 random(samples_);
  double sum = 0;
  double squares = 0;
  double count = 0;
  for (int draw = 0; draw < kDraws; ++draw) {
    std::ranges::fill(weights, 0);
    for (size_t i = 0; i < samples_; ++i) ++weights[random() % samples_];
    if (const double loss = float_->points(weights) - file_->points(weights); !std::isnan(loss))
      sum += loss, squares += loss * loss, ++count;
  }
  if (count > 1)
    score.uncertainty =
        kDeviationsFor95Percent * std::sqrt(std::max(squares - sum * sum / count, 0.0) / (count - 1));
  return score;
}

}  // namespace intaglio::tasks
