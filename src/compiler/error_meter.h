#pragma once

#include "intaglio/compiler.hpp"

namespace intaglio {

/// Pools the differences between reference values and those found.
struct ErrorMeter {
  double signal = 0;
  double energy = 0;
  double product = 0;
  double noise = 0;

  void add(double wanted, double found);
  /// Where the sizes differ, what only one of the two has counts as error.
  void add(const Tensor& reference, const Tensor& candidate);
  void add(const ErrorMeter& other);

  [[nodiscard]] OutputError result(std::string name) const;
};

/// Of noise that is this share of the signal's energy.
double decibels_of(double relative_noise);

}  // namespace intaglio
