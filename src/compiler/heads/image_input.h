#pragma once

#include <functional>
#include <memory>

#include "compiler/heads/head.h"
#include "numerics/framing.h"
#include "samples/sources/sample_source.h"

namespace intaglio::heads {

/// The inputs of a model that has a head: an image, and for some DETRs the size to scale the boxes to.
struct ImageInput {
  /// Throws unless one of the inputs is one image.
  ImageInput(std::span<const TensorSpec> inputs, const Head& head);

  /// The image's own size in this tensor of it.
  [[nodiscard]] Extent extent_of(const Tensor& image) const;
  /// If the sample lacks the size, gives it that of the input, so that the boxes are in the input's pixels.
  void add_size(RawSample& sample) const;

  using Opener = std::function<std::unique_ptr<SampleSource>(const std::vector<std::string>& input_names)>;
  /// Opens samples that have all inputs, or else only the image.
  [[nodiscard]] std::unique_ptr<SampleSource> open(const Opener& opener) const;

  TensorSpec spec;
  bool has_channels_first = true;
  Extent capacity;
  std::optional<TensorSpec> size;
  std::vector<std::string> names;
};

}  // namespace intaglio::heads
