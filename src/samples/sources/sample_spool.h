#pragma once

#include <filesystem>
#include <vector>

#include "samples/sources/sample_source.h"

namespace intaglio {

/// Makes a one-shot stream of samples readable many times, by keeping it in a file in TMPDIR and not in
/// memory. The file has no name, so nothing is left behind however the process ends.
class SampleSpool : public SampleSource {
 public:
  SampleSpool();
  SampleSpool(const SampleSpool&) = delete;
  SampleSpool& operator=(const SampleSpool&) = delete;
  ~SampleSpool() override;

  /// If this throws, the spool is unchanged.
  void add(const TensorMap& sample);
  /// Photographs stay photographs.
  void add_raw(const RawSample& sample);

  [[nodiscard]] size_t size() const override { return boundaries_.size() - 1; }
  [[nodiscard]] RawSample read(size_t index) const override;
  [[nodiscard]] std::string name(size_t index) const override;

 private:
  std::filesystem::path folder_;
  int descriptor_ = -1;
  /// Sample i lies between the file offsets `boundaries_[i]` and `boundaries_[i + 1]`.
  std::vector<int64_t> boundaries_ = {0};
};

}  // namespace intaglio
