#include "compiler/sample_pass.h"

#include <numeric>

#include "base/fail.h"

namespace intaglio {

void SamplePass::run(std::string_view stage, const Model& model,
                     const std::function<void(size_t, const TensorMap&, const TensorMap&)>& visit) const {
  Session session(model, threads);
  TensorMap outputs;
  size_t place = 0;
  for_each(stage, [&](size_t index) {
    const TensorMap inputs = samples.read(index);
    with_context(text("sample ", quote(samples.name(index))), [&] { session.run(inputs, outputs); });
    visit(place++, inputs, outputs);
  });
}

SamplePass SamplePass::at_most(size_t count) const {
  SamplePass fewer = *this;
  fewer.indices.resize(std::min(count, indices.size()));
  for (size_t i = 0; i < fewer.indices.size(); ++i)
    fewer.indices[i] = indices[i * indices.size() / fewer.indices.size()];
  return fewer;
}

SamplePass all_samples(const SampleSet& samples, int threads, ProgressCallback progress) {
  SamplePass pass{samples, std::vector<size_t>(samples.size()), threads, std::move(progress)};
  std::iota(pass.indices.begin(), pass.indices.end(), 0);
  return pass;
}

SampleSplit split_samples(const SamplePass& all) {
  constexpr size_t kFewestToHoldOut = 10;
  SampleSplit split{all, all, all.indices.size() >= kFewestToHoldOut};
  if (split.is_held_out) {
    const auto is_held_out = [](size_t index) { return index % 5 == 4; };
    std::erase_if(split.calibration.indices, is_held_out);
    std::erase_if(split.judging.indices, std::not_fn(is_held_out));
  }
  return split;
}

}  // namespace intaglio
