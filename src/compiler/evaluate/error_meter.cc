#include "compiler/evaluate/error_meter.h"

#include <cmath>

#include "numerics/elementary.h"
#include "support/convert.h"

namespace intaglio {

void ErrorMeter::add(const Tensor& reference, const Tensor& candidate) {
  std::vector<double> wanted = to_vector<double>(reference);
  std::vector<double> found = to_vector<double>(candidate);
  found.resize(std::max(wanted.size(), found.size()));
  wanted.resize(found.size());
  for (size_t i = 0; i < wanted.size(); ++i) add(wanted[i], found[i]);
}

void ErrorMeter::add(const ErrorMeter& other) {
  signal += other.signal;
  energy += other.energy;
  product += other.product;
  noise += other.noise;
}

OutputError ErrorMeter::result(std::string name) const {
  if (noise == 0) return {std::move(name), INFINITY, 1};
  const double norms = std::sqrt(signal) * std::sqrt(energy);
  return {std::move(name), decibels_of(noise / signal),
          norms > 0 && std::isfinite(noise) ? product / norms : 0};
}

void AgreementMeter::add(const Tensor& reference, const Tensor& candidate) {
  const std::vector<double> wanted = to_vector<double>(reference);
  const std::vector<double> found = to_vector<double>(candidate);
  for (size_t i = 0; i < std::max(wanted.size(), found.size()); ++i) {
    const bool is_same = i < wanted.size() && i < found.size() && wanted[i] == found[i];
    differing += is_same ? 0 : 1;
    compared += is_same && reference.dtype() == DType::boolean && wanted[i] == 0 ? 0 : 1;
  }
}

double AgreementMeter::sure_disagreement() const {
  return differing > 0 ? (differing - std::sqrt(differing * agreement())) / compared : 0;
}

double decibels_of(double relative_noise) {
  // Our own logarithm, since the search compares the result and libm's last bit varies.
  return -10.0 * elementary::log(static_cast<float>(relative_noise)) / elementary::log(10);
}

double relative_noise_at(double decibels) { return elementary::pow(10, static_cast<float>(-decibels / 10)); }

}  // namespace intaglio
