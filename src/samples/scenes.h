// Tells which samples are near copies of each other, as the frames of a clip are. Those are one scene: what a
// model does on one of them says nothing new about the others.
#pragma once

#include "intaglio/tensor.hpp"

namespace intaglio {

/// A sample in a few hundred numbers. Each list has a norm of 1, or is all zeros.
struct Sketch {
  /// A thumbnail of an image less its mean, or some elements of another array less theirs.
  std::vector<float> pattern;
  /// The square roots of the shares of an image's colours, which a crop or a mirror changes little.
  /// It is empty if there are too few to go by.
  std::vector<float> colours;
  bool is_of_image = false;
};

Sketch sketch_of_image(const Tensor& image);
Sketch sketch_of_array(const Tensor& array);

/// For each sample the number of its scene, counting in order of appearance. Each input has a sketch of every
/// sample, and two samples are near copies if they are in all inputs.
std::vector<size_t> find_scenes(const std::vector<std::vector<Sketch>>& inputs, size_t samples);

}  // namespace intaglio
