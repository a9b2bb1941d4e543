#include "samples/scenes.h"

#include <cmath>
#include <numeric>

#include "numerics/image_layout.h"
#include "support/convert.h"
#include "support/disjoint_sets.h"
#include "support/elementwise.h"

namespace intaglio {
namespace {

using Feature = std::vector<float> Sketch::*;

void normalize(std::vector<float>& values) {
  const double norm = std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
  for (float& value : values) value = norm > 0 && std::isfinite(norm) ? static_cast<float>(value / norm) : 0;
}

void subtract_mean(std::span<float> values) {
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  for (float& value : values) value = static_cast<float>(value - mean);
}

std::vector<float> finite_values(const Tensor& tensor) {
  std::vector<float> values = to_vector<float>(tensor);
  for (float& value : values) value = std::isfinite(value) ? value : 0;
  return values;
}

/// The rows and columns without a letterbox's padding, which would make all photographs of one shape alike.
struct Content {
  Shape rows;
  Shape columns;
};

Content content_of(std::span<const float> values, const ImageLayout& layout) {
  std::vector<int> has_column(layout.width);
  Content content;
  const float padding = values[layout.place(0, 0, layout.pixels() - 1)];
  for (int64_t y = 0; y < layout.height; ++y) {
    int has_row = 0;
    for (int64_t x = 0; x < layout.width; ++x) {
      const int differs = values[layout.place(0, 0, y * layout.width + x)] != padding ? 1 : 0;
      has_row |= differs;
      has_column[x] |= differs;
    }
    if (has_row != 0) content.rows.push_back(y);
  }
  for (int64_t x = 0; x < layout.width; ++x) {
    if (has_column[x] != 0) content.columns.push_back(x);
  }
  return content;
}

/// The squared Euclidean distance of unit vectors: 0 if they are equal, about 2 if unrelated, and at most 4.
float distance(const std::vector<float>& a, const std::vector<float>& b) {
  if (a.size() != b.size()) return 2;
  float sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sum;
}

/// The upper quartile of pairwise distances, which is a distance between scenes even if there are only two.
float usual_distance(const std::vector<Sketch>& sketches, Feature feature) {
  constexpr size_t kMostSamples = 64;
  const size_t stride = sketches.size() / kMostSamples + 1;
  std::vector<float> distances = {0};
  for (size_t a = 0; a < sketches.size(); a += stride) {
    for (size_t b = 0; b < a; b += stride) {
      if (!(sketches[a].*feature).empty() && !(sketches[b].*feature).empty())
        distances.push_back(distance(sketches[a].*feature, sketches[b].*feature));
    }
  }
  std::ranges::sort(distances);
  return distances[distances.size() * 3 / 4];
}

/// The distances under which two samples of one input are near copies.
struct Limits {
  float pattern;
  float colours;
};

Limits limits_for(const std::vector<Sketch>& sketches) {
  // With few elements, unrelated samples lie close by chance, so only exact copies count.
  constexpr size_t kFewestToCompare = 32;
  const size_t size = sketches[0].pattern.size();
  if (size < kFewestToCompare) return {1e-9F, 0};
  // Thumbnails are near copies at a correlation of 0.85. Other arrays may share much by their nature, as
  // a lidar's rings do, so they need 0.99 or else must be far closer than is usual among these samples.
  if (!sketches[0].is_of_image) return {std::max(0.02F, usual_distance(sketches, &Sketch::pattern) / 8), 0};
  return {0.3F, usual_distance(sketches, &Sketch::colours) / 16};
}

}  // namespace

Sketch sketch_of_image(const Tensor& image) {
  constexpr int64_t kSide = 12;
  constexpr int64_t kLevels = 6;
  const ImageLayout layout = *ImageLayout::of(image.shape());
  const std::vector<float> values = finite_values(image);
  const auto [rows, columns] = content_of(values, layout);
  const auto [darkest, brightest] = finite_bounds(values);
  const float per_level = (kLevels - 0.001F) / std::max(brightest - darkest, 1e-30F);

  Sketch sketch{std::vector<float>(kSide * kSide), std::vector<float>(kLevels * kLevels * kLevels), true};
  std::vector<float> counts(sketch.pattern.size());
  const int64_t stride = std::max<int64_t>(std::min(std::ssize(rows), std::ssize(columns)) / (8 * kSide), 1);
  for (int64_t y = 0; y < std::ssize(rows); y += stride) {
    for (int64_t x = 0; x < std::ssize(columns); x += stride) {
      const int64_t cell = y * kSide / std::ssize(rows) * kSide + x * kSide / std::ssize(columns);
      int64_t colour = 0;
      for (int64_t channel = 0; channel < layout.channels; ++channel) {
        const float value = values[layout.place(0, channel, rows[y] * layout.width + columns[x])] - darkest;
        sketch.pattern[cell] += value;
        colour = colour * kLevels +
                 std::clamp<int64_t>(convert_element<int64_t>(value * per_level), 0, kLevels - 1);
      }
      ++counts[cell], ++sketch.colours[colour];
    }
  }
  for (size_t cell = 0; cell < counts.size(); ++cell) sketch.pattern[cell] /= std::max(counts[cell], 1.0F);
  // Most outdoor photographs are bright above and dark below, so each row's own mean is subtracted.
  for (int64_t row = 0; row < kSide; ++row)
    subtract_mean(std::span(sketch.pattern).subspan(row * kSide, kSide));
  normalize(sketch.pattern);
  for (float& share : sketch.colours) share = std::sqrt(share);
  normalize(sketch.colours);
  // Grey photographs have so few colours that unrelated ones agree in them.
  if (std::ranges::count_if(sketch.colours, [](float share) { return share > 0.03F; }) <= kLevels * 2)
    sketch.colours.clear();
  return sketch;
}

Sketch sketch_of_array(const Tensor& array) {
  constexpr size_t kMostElements = 509;
  const std::vector<float> values = finite_values(array);
  Sketch sketch{std::vector<float>(std::min(values.size(), kMostElements))};
  for (size_t i = 0; i < sketch.pattern.size(); ++i)
    sketch.pattern[i] = values[i * values.size() / sketch.pattern.size()];
  if (values.size() < 3) return sketch;
  subtract_mean(sketch.pattern);
  normalize(sketch.pattern);
  return sketch;
}

std::vector<size_t> find_scenes(const std::vector<std::vector<Sketch>>& inputs, size_t samples) {
  // Limiting the look-back keeps the work linear. The frames of a clip are nearly always stored together.
  constexpr size_t kLookBack = 512;
  std::vector<Limits> limits;
  std::ranges::transform(inputs, std::back_inserter(limits), limits_for);
  const auto are_near_copies = [&](size_t a, size_t b) {
    return std::ranges::equal(inputs, limits, [&](const std::vector<Sketch>& sketches, Limits limit) {
      return distance(sketches[a].pattern, sketches[b].pattern) < limit.pattern ||
             (!sketches[a].colours.empty() &&
              distance(sketches[a].colours, sketches[b].colours) < limit.colours);
    });
  };
  DisjointSets sets;
  for (size_t sample = 0; sample < samples; ++sample) {
    const int own = sets.add(1)[0];
    for (int earlier = own - static_cast<int>(std::min(sample, kLookBack)); earlier < own; ++earlier) {
      if (sets.find(earlier) != sets.find(own) && are_near_copies(earlier, own)) sets.join(earlier, own);
    }
  }
  std::map<int, size_t> numbers;
  std::vector<size_t> scenes(samples);
  for (size_t sample = 0; sample < samples; ++sample)
    scenes[sample] = numbers.try_emplace(sets.find(static_cast<int>(sample)), numbers.size()).first->second;
  return scenes;
}

}  // namespace intaglio
