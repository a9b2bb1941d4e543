// Groups the samples that are near copies of each other, such as the frames of a clip, into scenes. What a
// model does on one sample of a scene says nothing new about the others.
#pragma once

#include "intaglio/tensor.hpp"

namespace intaglio {

/// A summary of a sample in a few hundred numbers. Each vector has a norm of 1 or is all zeros, except that
/// an array of fewer than three elements is kept as it is.
struct Sketch {
  /// A thumbnail of an image, or evenly spaced elements of another array, with the mean subtracted.
  std::vector<float> pattern;
  /// The square root of an image's colour histogram, which cropping or mirroring changes little. It is empty
  /// if the image has too few colours to go by.
  std::vector<float> colours;
  bool is_of_image = false;
};

Sketch sketch_of_image(const Tensor& image);
Sketch sketch_of_array(const Tensor& array);

/// Returns each sample's scene, numbered in order of appearance. `inputs[i][s]` is the sketch of input i in
/// sample s. Two samples are near copies only if all their inputs are.
std::vector<size_t> find_scenes(const std::vector<std::vector<Sketch>>& inputs, size_t samples);

}  // namespace intaglio
