#pragma once

#include <cmath>

#include "intaglio/compiler.hpp"

namespace intaglio {

/// Pools the differences between reference values and those found.
struct ErrorMeter {
  double signal = 0;
  double energy = 0;
  double product = 0;
  double noise = 0;

  void add(double wanted, double found) {
    const double difference = wanted - found;
    if (std::isfinite(difference)) {
      signal += wanted * wanted;
      energy += found * found;
      product += wanted * found;
      noise += difference * difference;
    } else if (wanted != found && !(std::isnan(wanted) && std::isnan(found))) {
      // A masked logit that stays masked is no error; one that does not is an infinite one.
      noise = INFINITY;
    }
  }
  /// Where the sizes differ, what only one of the two has counts as error.
  void add(const Tensor& reference, const Tensor& candidate);
  void add(const ErrorMeter& other);

  [[nodiscard]] OutputError result(std::string name) const;
};

/// Counts how many class ids or flags differ from the reference's.
struct AgreementMeter {
  double compared = 0;
  double differing = 0;

  /// Flags that are false in both do not count, since most are.
  void add(const Tensor& reference, const Tensor& candidate);

  [[nodiscard]] double agreement() const { return compared > 0 ? 1 - differing / compared : 1; }
  /// The share that differs, less one standard error, since a few near ties flip even in a good file.
  [[nodiscard]] double sure_disagreement() const;
};

/// The SQNR in dB, for noise that is this share of the signal's energy.
double decibels_of(double relative_noise);
/// The inverse of `decibels_of`.
double relative_noise_at(double decibels);

}  // namespace intaglio
