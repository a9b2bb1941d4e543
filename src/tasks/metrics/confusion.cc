#include "tasks/metrics/confusion.h"

#include <set>

#include "support/fail.h"
#include "tasks/metrics/objects.h"

namespace intaglio::tasks {
namespace {

/// Fewer photographs could all be missed by chance.
constexpr int64_t kFewestOfAClass = 5;
constexpr int64_t kFewestOfAll = 20;

struct Tally {
  [[nodiscard]] bool is_hardly_ever_right() const { return 10 * right < all; }

  int64_t all = 0;
  int64_t right = 0;
  /// The class that was found most often, and how often.
  int64_t usual = 0;
  int64_t most = 0;
};

[[noreturn]] void refuse_order(std::string_view finding) {
  fail(ErrorKind::invalid_argument, "the classes were matched with no names, and ", finding,
       ". They seem to have another order. Name the model's with --classes, and give labels that have names. "
       "If the file may only be that wrong, give --against, whose model is then checked.");
}

}  // namespace

void Confusion::add(const Findings& truth, const Findings& found) {
  if (!truth.contains(heads::kBoxes)) {
    const std::span guesses = found.at(heads::kClasses).values<int64_t>();
    if (!guesses.empty()) ++counts_[truth.at(heads::kClasses).values<int64_t>()[0]][guesses[0]];
    return;
  }
  // A herd that is taken for other animals is one mistake, so a photograph counts once for each pair of
  // classes.
  std::set<std::pair<int64_t, int64_t>> pairs;
  const std::map guesses = by_class(found);
  for (const auto& [labelled, objects] : by_class(truth)) {
    for (const Object& object : objects) {
      std::pair<float, int64_t> best(heads::kForShowing.min_score, -1);
      for (const auto& [number, of_class] : guesses) {
        for (const Object& guess : of_class) {
          if (guess.score > best.first && box_overlap(guess, object) >= 0.5) best = {guess.score, number};
        }
      }
      if (best.second >= 0 && !object.is_crowd) pairs.emplace(labelled, best.second);
    }
  }
  for (const auto& [labelled, guess] : pairs) ++counts_[labelled][guess];
}

void Confusion::expect_same_order() const {
  std::map<int64_t, Tally> tallies;
  Tally total;
  for (const auto& [labelled, row] : counts_) {
    Tally& tally = tallies[labelled];
    for (const auto& [found, count] : row) {
      tally.all += count;
      if (found == labelled) tally.right = count;
      if (count > tally.most) std::tie(tally.usual, tally.most) = std::tie(found, count);
    }
    total.all += tally.all;
    total.right += tally.right;
  }
  if (total.all >= kFewestOfAll && total.is_hardly_ever_right())
    refuse_order(
        text("the model finds the labelled class in only ", total.right, " of ", total.all, " photographs"));
  for (const auto& [labelled, tally] : tallies) {
    if (tally.all < kFewestOfAClass || !tally.is_hardly_ever_right() || 2 * tally.most <= tally.all) continue;
    // A weak model may take a rare class for a common one, but it then gets the common one right.
    const auto other = tallies.find(tally.usual);
    if (other == tallies.end() || !other->second.is_hardly_ever_right()) continue;
    refuse_order(text("the model takes its class ", labelled, " for class ", tally.usual, " in ", tally.most,
                      " of ", tally.all, " photographs"));
  }
}

}  // namespace intaglio::tasks
