#pragma once

#include <cstddef>
#include <numeric>
#include <vector>

namespace intaglio {

/// Union-find over the numbers from 0.
class DisjointSets {
 public:
  /// Gives the new numbers, each in a set of its own.
  std::vector<int> add(size_t count) {
    std::vector<int> numbers(count);
    std::iota(numbers.begin(), numbers.end(), static_cast<int>(parents_.size()));
    parents_.insert(parents_.end(), numbers.begin(), numbers.end());
    return numbers;
  }

  int find(int number) {
    while (parents_[number] != number) number = parents_[number] = parents_[parents_[number]];
    return number;
  }

  void join(int a, int b) { parents_[find(a)] = find(b); }

 private:
  std::vector<int> parents_;
};

}  // namespace intaglio
