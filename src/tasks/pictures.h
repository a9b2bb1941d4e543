#pragma once

#include "compiler/heads/image_input.h"
#include "compiler/io_adapters/feed.h"

namespace intaglio::tasks {

/// One sample for a model with a head.
struct Picture {
  /// As the feed's samples have them.
  TensorMap inputs;
  /// For an array, the frame is the input.
  FrameMapping mapping{};
  std::optional<Photograph> photograph;

  [[nodiscard]] Extent input_size() const { return {mapping.input_width, mapping.input_height}; }
};

/// A model's samples, each with the way back from the input to its photograph.
class Pictures {
 public:
  Pictures(const Model& model, const heads::Head& head, const io_adapters::SampleOpener& open,
           std::vector<std::string>& notes);

  [[nodiscard]] const io_adapters::Feed& feed() const { return feed_; }
  [[nodiscard]] const SampleSet& samples() const { return feed_.samples(); }

  [[nodiscard]] Picture read(size_t index) const { return take(samples().raw(index), index); }
  /// The same for a sample from elsewhere.
  [[nodiscard]] Picture take(RawSample sample, size_t number) const;

 private:
  heads::ImageInput image_;
  io_adapters::Feed feed_;
};

}  // namespace intaglio::tasks
