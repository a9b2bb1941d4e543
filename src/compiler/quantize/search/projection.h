// Estimates how far an error inside a model moves its outputs. The outputs are given random signs as their
// gradient. The product of a value's gradient with its error is then a random projection of that error's
// effect, and its square is on average the effect's energy.
#pragma once

#include <random>

#include "compiler/autodiff/gradient.h"
#include "compiler/evaluate/judge.h"

namespace intaglio {

/// The inputs of a probe that take random signs.
class SignInputs {
 public:
  /// Gives each judged value signs as its gradient. Call it before `adder`.
  std::vector<autodiff::Seed> seed(const quantize::Rebuilt& probe, const quantize::Criteria& criteria);
  /// Adds further inputs, for the ops whose gradient is estimated.
  autodiff::RandomSigns adder();

  /// Puts new signs into the sample.
  void draw(const Judge& judge, const PassItem& item, TensorMap& sample);

 private:
  std::vector<Shape> shapes_;
  size_t seed_count_ = 0;
  std::mt19937_64 random_;
};

/// Adds an output for the effect that `error` has where the gradient is `gradient`.
void add_projection(std::string key, Node* error, Node* gradient);

/// Runs the probe on up to `count` samples. By the key of each projection, gives the mean noise that it
/// causes in the judged values, as a share of their energy.
std::map<std::string, double> measure_projections(quantize::Rebuilt probe, SignInputs signs,
                                                  const Judge& judge, std::string_view stage, size_t count);

}  // namespace intaglio
