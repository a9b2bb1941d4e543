#include "tasks/labels/mask_shape.h"

#include <cmath>

#include "support/convert.h"
#include "support/fail.h"

namespace intaglio::tasks {
namespace {

/// COCO draws outlines on a grid that is this many times as fine as the pixels. Other roundings than its own
/// would move the mask mAP of small objects by half a point.
constexpr double kFineness = 5;

struct Corner {
  double x;
  double y;
};

/// The first pixel whose centre is at or beyond this place of the fine grid, from 0 to `size`.
int64_t first_pixel_from(double place, int64_t size) {
  return std::clamp<int64_t>(convert_element<int64_t>(std::ceil((place + 0.5) / kFineness - 0.5)), 0, size);
}

/// An edge has a point for each step along its longer axis. This gives the upper of the two points between
/// which it passes from column `x` of the fine grid to the next. The left end comes first.
double height_of_step(Corner left, Corner right, double x) {
  const double across = right.x - left.x;
  const double down = right.y - left.y;
  if (across >= std::abs(down)) {
    const auto height_at = [&](double column) {
      return std::floor(left.y + down / across * (column - left.x) + 0.5);
    };
    return std::min(height_at(x), height_at(x + 1));
  }
  const double height = left.y + down * (x + 0.5 - left.x) / across;
  return down > 0 ? std::ceil(height) - 1 : std::floor(height);
}

/// Goes down each column, and enters or leaves the outline at each edge that it crosses.
void fill_outline(std::span<const double> numbers, MaskBits& bits, int64_t object, Extent photograph) {
  const auto corner = [&](size_t i) {
    const auto fine = [](double place) { return std::trunc(place * kFineness + 0.5); };
    return Corner{fine(numbers[i % numbers.size()]), fine(numbers[(i + 1) % numbers.size()])};
  };
  std::vector<std::pair<int64_t, int64_t>> crossings;
  for (size_t i = 0; i < numbers.size(); i += 2) {
    const auto [left, right] = std::ranges::minmax({corner(i), corner(i + 2)}, {}, &Corner::x);
    const int64_t end = first_pixel_from(right.x, photograph.width);
    for (int64_t x = first_pixel_from(left.x, photograph.width); x < end; ++x) {
      const double centre = std::floor((static_cast<double>(x) + 0.5) * kFineness);
      crossings.emplace_back(x, first_pixel_from(height_of_step(left, right, centre), photograph.height));
    }
  }
  std::ranges::sort(crossings);
  for (size_t i = 0; i + 1 < crossings.size(); i += 2) {
    for (int64_t y = crossings[i].second; y < crossings[i + 1].second; ++y)
      bits.set(object, crossings[i].first, y);
  }
}

}  // namespace

void MaskShape::paint(MaskBits& bits, int64_t object, Extent photograph) const {
  for (const std::vector<double>& outline : outlines) fill_outline(outline, bits, object, photograph);
  if (runs.empty()) return;
  const int64_t all = photograph.width * photograph.height;
  int64_t pixel = 0;
  size_t run = 0;
  for (; run < runs.size() && runs[run] >= 0 && runs[run] <= all - pixel; pixel += runs[run++]) {
    for (int64_t i = pixel; run % 2 == 1 && i < pixel + runs[run]; ++i)
      bits.set(object, i / photograph.height, i % photograph.height);
  }
  if (run < runs.size() || pixel != all) {
    fail(ErrorKind::invalid_argument, "the run lengths of a mask do not add up to the photograph's ",
         photograph.width, " by ", photograph.height, " pixels. Give the photographs that were labelled.");
  }
}

// A number has five bits in each character from '0' on, the lowest first, and a sixth bit says that more
// follow. It is signed, and from the fourth on it is the difference from the run of the same kind before.
std::vector<int64_t> runs_in(std::string_view text) {
  constexpr int kMostBits = 35;
  std::vector<int64_t> runs;
  int64_t number = 0;
  int bits = 0;
  for (const char letter : text) {
    const int64_t digit = letter - '0';
    if (digit < 0 || digit >= 64 || bits == kMostBits) return {};
    number += digit % 32 << bits;
    bits += 5;
    if (digit >= 32) continue;
    if (digit >= 16) number -= int64_t{1} << bits;
    runs.push_back(number + (runs.size() > 2 ? runs[runs.size() - 2] : 0));
    if (runs.back() < 0 || runs.back() > UINT32_MAX) return {};
    number = bits = 0;
  }
  return bits == 0 ? runs : std::vector<int64_t>();
}

}  // namespace intaglio::tasks
