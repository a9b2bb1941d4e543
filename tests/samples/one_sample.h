#pragma once

#include "samples/sources/sample_source.h"

namespace intaglio {

/// A source of one sample, said to come from 'a.npy'.
class OneSample : public SampleSource {
 public:
  using Content = decltype(RawInput::content);

  explicit OneSample(const std::map<std::string, Content>& inputs) {
    for (const auto& [input, content] : inputs) sample_.emplace(input, RawInput{content, "'a.npy'"});
  }

  [[nodiscard]] size_t size() const override { return 1; }
  [[nodiscard]] RawSample read(size_t /*index*/) const override { return sample_; }
  [[nodiscard]] std::string name(size_t /*index*/) const override { return "a"; }

 private:
  RawSample sample_;
};

}  // namespace intaglio
