#include "compiler/quantize/search/projection.h"

#include <malloc.h>

#include <cmath>

#include "compiler/ops/ops.h"

namespace intaglio {
namespace {

std::string sign_key(size_t index) { return text("intaglio: signs ", index); }

/// The square of the whole sum would be unbiased, but very noisy. Errors far apart in an image are nearly
/// independent, so the squared sums of a few stretches estimate the same energy with less variance.
double energy_of(std::span<const float> effects) {
  constexpr size_t kStretches = 4;
  double energy = 0;
  for (size_t stretch = 0; stretch < kStretches; ++stretch) {
    double sum = 0;
    for (size_t i = effects.size() * stretch / kStretches; i < effects.size() * (stretch + 1) / kStretches;
         ++i)
      sum += std::isfinite(effects[i]) ? effects[i] : 0;
    energy += sum * sum;
  }
  return energy;
}

/// glibc keeps freed blocks of up to 32 MB, such as weights and their statistics, and cannot reuse them for
/// the runtime's arena.
void return_freed_memory() {
#ifdef __GLIBC__
  ::malloc_trim(0);
#endif
}

}  // namespace

std::vector<autodiff::Seed> SignInputs::seed(const quantize::Rebuilt& probe,
                                             const quantize::Criteria& criteria) {
  std::vector<autodiff::Seed> seeds;
  for (const quantize::JudgedValue& value : criteria.values)
    seeds.push_back({probe.forms[value.id].exact, adder()(probe.forms[value.id].exact)});
  seed_count_ = seeds.size();
  return seeds;
}

autodiff::RandomSigns SignInputs::adder() {
  return [this](Node* like) {
    shapes_.push_back(like->shape());
    return add_input_like(*like, sign_key(shapes_.size() - 1));
  };
}

void SignInputs::draw(const Judge& judge, const PassItem& item, TensorMap& sample) {
  for (size_t index = 0; index < shapes_.size(); ++index) {
    Tensor signs(DType::f32, shapes_[index]);
    for (float& sign : signs.values<float>()) sign = static_cast<float>(random_() & 2) - 1;
    if (index < seed_count_) judge.weigh(index, item, sample, signs);
    sample[sign_key(index)] = std::move(signs);
  }
}

void add_projection(std::string key, Node* error, Node* gradient) {
  Node* effect = ops::with_rank(ops::mul(error, gradient), std::max<int64_t>(error->rank(), 1));
  error->graph->add_output(std::move(key), ops::reduce(effect, effect->rank() - 1, Reduction::sum));
}

std::map<std::string, double> measure_projections(quantize::Rebuilt probe, SignInputs signs,
                                                  const Judge& judge, std::string_view stage, size_t count) {
  const Model model = judge.build(std::move(probe));
  // The backward pass is the peak of a compilation's memory.
  return_freed_memory();
  Session session(model, judge.threads());
  std::map<std::string, double> energies;
  double samples = 0;
  judge.for_each_sample(stage, count, [&](const PassItem& item, TensorMap& sample) {
    signs.draw(judge, item, sample);
    for (const auto& [key, effects] : run_on(session, sample))
      energies[key] += energy_of(effects.values<float>());
    ++samples;
  });
  for (auto& [key, energy] : energies) energy /= samples;
  return energies;
}

}  // namespace intaglio
