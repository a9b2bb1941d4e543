// Checks classes that were matched with no names. In a wrong order they would give a plausible, wrong score.
#pragma once

#include "tasks/findings.h"

namespace intaglio::tasks {

/// Counts what the model takes each labelled class for.
class Confusion {
 public:
  void add(const Findings& truth, const Findings& found);
  /// Throws if the counts speak for another order of the classes.
  void expect_same_order() const;

 private:
  /// Photographs, by the labelled class and then by the one that was found.
  std::map<int64_t, std::map<int64_t, int64_t>> counts_;
};

}  // namespace intaglio::tasks
