#include "compiler/evaluate/sample_pass.h"

#include "support/fail.h"

namespace intaglio {

void SamplePass::run(std::string_view stage, const Model& model,
                     const std::function<void(size_t, const TensorMap&, const TensorMap&)>& visit) const {
  Session session(model, threads);
  TensorMap outputs;
  size_t place = 0;
  for_each_loaded(stage, read, [&](const PassItem& item, const TensorMap& inputs) {
    with_context(describe(item), [&] { session.run(inputs, outputs); });
    visit(place++, inputs, outputs);
  });
}

SamplePass SamplePass::at_most(size_t count) const {
  SamplePass fewer = *this;
  fewer.items.resize(std::min(count, items.size()));
  for (size_t i = 0; i < fewer.items.size(); ++i)
    fewer.items[i] = items[i * items.size() / fewer.items.size()];
  return fewer;
}

std::string SamplePass::describe(const PassItem& item) const {
  return text("sample ", quote(samples.name(item.sample)), item.kind() > 0 ? " " : "",
              kItemKinds[item.kind()]);
}

SamplePass all_samples(const SampleSet& samples, int threads, ProgressCallback progress) {
  SamplePass pass{samples, {}, threads, std::move(progress), [&samples](const PassItem& item) {
                    return samples.read(item.sample);
                  }};
  for (size_t index = 0; index < samples.size(); ++index) pass.items.push_back({index});
  return pass;
}

}  // namespace intaglio
