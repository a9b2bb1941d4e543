#include "compiler/compare.h"

#include <cmath>

#include "base/convert.h"

namespace intaglio {
namespace {

class ErrorMeter {
 public:
  void add(const Tensor& reference, const Tensor& candidate) {
    std::vector<double> wanted = to_vector<double>(reference);
    std::vector<double> found = to_vector<double>(candidate);
    // Where a length differs, what only one of the two has counts as error.
    found.resize(std::max(wanted.size(), found.size()));
    wanted.resize(found.size());
    for (size_t i = 0; i < wanted.size(); ++i) {
      if (!std::isfinite(wanted[i]) || !std::isfinite(found[i])) {
        // A masked logit that stays masked is no error; one that does not is an infinite one.
        if (wanted[i] != found[i] && !(std::isnan(wanted[i]) && std::isnan(found[i]))) noise_ = INFINITY;
        continue;
      }
      signal_ += wanted[i] * wanted[i];
      energy_ += found[i] * found[i];
      product_ += wanted[i] * found[i];
      noise_ += (wanted[i] - found[i]) * (wanted[i] - found[i]);
    }
  }

  [[nodiscard]] OutputError result(const std::string& name) const {
    if (noise_ == 0) return {name, INFINITY, 1};
    const double norms = std::sqrt(signal_) * std::sqrt(energy_);
    return {name, 10 * std::log10(signal_ / noise_),
            norms > 0 && std::isfinite(noise_) ? product_ / norms : 0};
  }

 private:
  double signal_ = 0;
  double energy_ = 0;
  double product_ = 0;
  double noise_ = 0;
};

}  // namespace

std::vector<OutputError> compare_models(const Model& reference, const Model& candidate,
                                        const SamplePass& pass) {
  Session reference_session(reference, pass.threads);
  Session candidate_session(candidate, pass.threads);
  std::map<std::string, ErrorMeter> meters;
  pass.for_each("measuring the error", [&](size_t index) {
    const TensorMap inputs = pass.samples.read(index);
    const TensorMap wanted = reference_session.run(inputs);
    for (const auto& [name, found] : candidate_session.run(inputs)) meters[name].add(wanted.at(name), found);
  });
  std::vector<OutputError> errors;
  for (const TensorSpec& output : candidate.outputs())
    errors.push_back(meters[output.name].result(output.name));
  return errors;
}

}  // namespace intaglio
